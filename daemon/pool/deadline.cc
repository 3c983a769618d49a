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
// A driver can deadlock after a failed allocation. Its other threads may still use a little time.
constexpr absl::Duration kLongestStall = absl::Seconds(10);
constexpr absl::Duration kLeastActivity = absl::Milliseconds(50);

}  // namespace

Deadline::Deadline(const Process& process, absl::Duration now, absl::Duration allowed,
                   bool is_build)
    : process_(process),
      allowed_(allowed),
      start_(now),
      last_poll_(now),
      end_(now + allowed),
      stall_end_(now + kLongestStall) {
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
    if (is_stopped || gap > kLongestPollGap) {
      end_ += gap;
      stall_end_ += gap;
    }
    if (is_stopped) stopped_ += gap;
  }
  if (stopped_ > allowed_) return State::kHeldUp;
  if (processor_time_before_)
    return PollBuild(now, process_.ProcessorTime() - *processor_time_before_);
  return now > end_ && now - TimeStarved() > end_ ? State::kPassed : State::kRunning;
}

Deadline::State Deadline::PollBuild(absl::Duration now, absl::Duration processor_time) {
  if (now <= end_ && now <= stall_end_) return State::kRunning;
  const absl::Duration starved = TimeStarved();
  if (now > end_ && processor_time >= allowed_) return State::kPassed;
  if (now - starved > end_ + (kWaitingBuildFactor - 1) * allowed_) return State::kStalled;
  if (now <= stall_end_) return State::kRunning;
  stall_end_ = now + kLongestStall;
  const absl::Duration activity = processor_time + starved;
  return activity - std::exchange(activity_, activity) < kLeastActivity ? State::kStalled
                                                                        : State::kRunning;
}

}  // namespace hone
