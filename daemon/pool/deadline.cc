#include "daemon/pool/deadline.h"

#include <algorithm>
#include <utility>

namespace hone {
namespace {

// Most calls end within this time, and so never pay for reading the process's /proc files.
constexpr absl::Duration kUnwatchedTime = absl::Milliseconds(50);
// A longer gap between two polls shows that the daemon was not running either.
constexpr absl::Duration kLongestPollGap = absl::Seconds(1);

constexpr int kWaitingBuildFactor = 4;

}  // namespace

Deadline::Deadline(const Process& process, absl::Duration now, absl::Duration allowed,
                   bool is_build)
    : process_(process), allowed_(allowed), start_(now), last_poll_(now), end_(now + allowed) {
  if (is_build) processor_time_before_ = process.ProcessorTime();
}

absl::Duration Deadline::TimeStarved() const {
  absl::Duration longest;
  if (!starved_before_) return longest;
  for (const auto& [thread, time] : process_.TimesStarved()) {
    const auto before = starved_before_->find(thread);
    longest = std::max(longest, before == starved_before_->end() ? time : time - before->second);
  }
  return longest;
}

Deadline::State Deadline::Poll(absl::Duration now) {
  const absl::Duration gap = now - std::exchange(last_poll_, now);
  if (now - start_ >= kUnwatchedTime) {
    if (!starved_before_) starved_before_ = process_.TimesStarved();
    const bool is_stopped = process_.IsStopped();
    if (is_stopped || gap > kLongestPollGap) end_ += gap;
    if (is_stopped) stopped_ += gap;
  }
  if (stopped_ > allowed_) return State::kHeldUp;
  if (now <= end_) return State::kRunning;
  const bool is_waiting_build =
      processor_time_before_ && process_.ProcessorTime() - *processor_time_before_ < allowed_ / 2;
  const absl::Duration extra =
      is_waiting_build ? (kWaitingBuildFactor - 1) * allowed_ : absl::Duration();
  return now - TimeStarved() > end_ + extra ? State::kPassed : State::kRunning;
}

}  // namespace hone
