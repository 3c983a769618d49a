#ifndef HONE_DAEMON_RANGE_MEMBER_BUILDS_H_
#define HONE_DAEMON_RANGE_MEMBER_BUILDS_H_

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "daemon/range/range_record.h"
#include "daemon/tuning/job_device.h"

namespace hone {

// Has the builders build a range's members ahead of their use. A member is built once for each
// value of its parameters that follow the sizes. Not thread-safe.
class MemberBuilds {
 public:
  // The references must outlive this object.
  MemberBuilds(RangeRecord& record, JobDevice& device) : record_(record), device_(device) {}

  // Queues the column's build for `sizes`, at which it must be valid, unless that is done or
  // queued. An `urgent` one goes ahead of those that are not.
  void Request(int column, const SizeValues& sizes, bool urgent);

  // Waits for that build, and gives its outcome if it rules out a run at `sizes`.
  absl::StatusOr<std::optional<Outcome>> Await(int column, const SizeValues& sizes);

  // Takes the builds that have ended, and starts others.
  absl::Status Poll(absl::Duration wait = absl::ZeroDuration());
  // Waits for the builds that are under way, and starts no others meanwhile.
  absl::Status Drain();
  // Drops the builds that have not started, and waits for the others.
  absl::Status Cancel();

 private:
  using Key = std::pair<int, Params>;  // A strategy, and the value of every parameter.

  struct Entry {
    SizeValues sizes;  // Those of the plan that is built.
    bool is_started = false;
    std::optional<Outcome> outcome;
  };

  Key KeyOf(int column, const SizeValues& sizes);
  void StartQueued();
  absl::StatusOr<bool> TakeOne(absl::Duration wait);

  RangeRecord& record_;
  JobDevice& device_;
  std::map<Key, Entry> entries_;
  std::deque<Key> urgent_;
  std::deque<Key> others_;
  std::map<Candidate, Key> running_;
};

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_MEMBER_BUILDS_H_
