#include "daemon/tuning/build_queue.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace hone {
namespace {

// A proposal that waits for a builder only grows stale, so one slot in this many is kept for the
// builds that have ended.
constexpr int kSlotsPerEndedBuild = 5;

}  // namespace

void BuildQueue::StartFirst(const Candidate& candidate) {
  first_ = candidate;
  Start(candidate);
}

void BuildQueue::Refill(bool fill_all) {
  const int slots = device_.BuildSlots();
  const int kept = std::max(ready_count(), slots / kSlotsPerEndedBuild);
  int room = std::min(slots - kept - building_count_, options_.trial_limit - started_count_);
  for (; room > 0 && !queued_.empty(); --room, queued_.pop_front()) Start(queued_.front());
  if (room <= 0) return;
  const int least = fill_all || options_.lockstep ? room : (has_only_set_aside() ? 1 : 0);
  for (const Candidate& candidate : proposer_.Take(room, least)) Start(candidate);
}

absl::StatusOr<std::optional<Build>> BuildQueue::Next(
    absl::FunctionRef<Turn(const Build&)> turn_of) {
  const bool was_building = building_count_ > 0;
  absl::Duration wait = first_ || ready_count() == 0 ? kPollInterval : absl::ZeroDuration();
  for (; building_count_ > 0; --building_count_, wait = absl::ZeroDuration()) {
    HONE_ASSIGN_OR_RETURN(std::optional<Build> build, device_.TakeBuild(wait));
    if (!build) break;
    ended_.push_back(*std::move(build));
  }
  set_aside_count_ = static_cast<int>(std::ranges::count(ended_, Turn::kSetAside, turn_of));
  const auto next = first_ ? std::ranges::find(ended_, *first_, &Build::candidate)
                           : std::ranges::min_element(ended_, {}, turn_of);
  if (next == ended_.end()) return std::nullopt;
  if (turn_of(*next) == Turn::kSetAside) {
    if (was_building && set_aside_count_ <= device_.BuildSlots()) return std::nullopt;
    --set_aside_count_;
  }
  first_.reset();
  Build build = std::move(*next);
  ended_.erase(next);
  return build;
}

void BuildQueue::Start(const Candidate& candidate) {
  device_.StartBuild(candidate);
  ++building_count_;
  ++started_count_;
}

}  // namespace hone
