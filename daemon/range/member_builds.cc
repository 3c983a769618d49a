#include "daemon/range/member_builds.h"

#include "core/base/status.h"

namespace hone {
namespace {

constexpr absl::Duration kBuildPollInterval = absl::Milliseconds(50);

}  // namespace

MemberBuilds::Key MemberBuilds::KeyOf(int column, const SizeValues& sizes) {
  return {record_.table().columns[column].member.strategy, record_.ParamsAt(column, sizes).value()};
}

void MemberBuilds::Request(int column, const SizeValues& sizes, bool urgent) {
  const Key key = KeyOf(column, sizes);
  const auto [entry, is_new] = entries_.try_emplace(key, Entry{sizes});
  if (is_new || (urgent && !entry->second.is_started)) (urgent ? urgent_ : others_).push_back(key);
}

void MemberBuilds::StartQueued() {
  const Study& any = record_.study();
  while (std::ssize(running_) < device_.BuildSlots() && !(urgent_.empty() && others_.empty())) {
    std::deque<Key>& queue = urgent_.empty() ? others_ : urgent_;
    const Key key = queue.front();
    if (const auto entry = entries_.find(key);
        entry != entries_.end() && !entry->second.is_started) {
      const auto study =
          any.AtSizes(WithValues(any.sizes(), entry->second.sizes), Listing::kFirstOnly);
      const std::optional<Candidate> candidate =
          study.ok() ? (*study)->Find(any.workload().strategies[key.first].key, key.second)
                     : std::nullopt;
      // Equal candidates at different sizes could not be told apart when their builds end.
      if (candidate && !running_.emplace(*candidate, key).second) return;
      entry->second.is_started = true;
      if (candidate) {
        device_.AtSizes(**study)->StartBuild(*candidate);
      } else {
        entry->second.outcome.emplace();  // The first run builds it instead.
      }
    }
    queue.pop_front();
  }
}

absl::StatusOr<bool> MemberBuilds::TakeOne(absl::Duration wait) {
  HONE_ASSIGN_OR_RETURN(const std::optional<Build> build, device_.TakeBuild(wait));
  if (!build) return false;
  entries_.at(running_.extract(build->candidate).mapped()).outcome = build->outcome;
  return true;
}

absl::Status MemberBuilds::Poll(absl::Duration wait) {
  StartQueued();
  for (bool has_taken = true; has_taken && !running_.empty(); wait = absl::ZeroDuration()) {
    HONE_ASSIGN_OR_RETURN(has_taken, TakeOne(wait));
    StartQueued();
  }
  return absl::OkStatus();
}

absl::Status MemberBuilds::Drain() {
  while (!running_.empty()) HONE_RETURN_IF_ERROR(TakeOne(kBuildPollInterval).status());
  return absl::OkStatus();
}

absl::Status MemberBuilds::Cancel() {
  std::erase_if(entries_, [](const auto& entry) { return !entry.second.is_started; });
  return Drain();
}

absl::StatusOr<std::optional<Outcome>> MemberBuilds::Await(int column, const SizeValues& sizes) {
  Request(column, sizes, /*urgent=*/true);
  const auto entry = entries_.find(KeyOf(column, sizes));
  while (!entry->second.outcome) HONE_RETURN_IF_ERROR(Poll(kBuildPollInterval));
  const Outcome outcome = *entry->second.outcome;
  // A builder also holds the plan's launches against the device's limits, which depends on the
  // sizes.
  const bool is_about_other_sizes =
      outcome.status == v1::TRIAL_STATUS_LAUNCH_FAILED && entry->second.sizes != sizes;
  if (outcome.machines_fault) entries_.erase(entry);
  return outcome.ok() || is_about_other_sizes ? std::nullopt : std::optional(outcome);
}

}  // namespace hone
