#ifndef HONE_DAEMON_TUNING_BUILD_QUEUE_H_
#define HONE_DAEMON_TUNING_BUILD_QUEUE_H_

#include <deque>
#include <optional>

#include "absl/functional/function_ref.h"
#include "daemon/tuning/job_device.h"
#include "daemon/tuning/options.h"
#include "daemon/tuning/proposer.h"

namespace hone {

// The order in which builds that have ended get their trials.
enum class Turn : uint8_t {
  kFirst,
  kUsual,
  kLast,
  // These wait until nothing is being built, or until they outnumber the slots, of which they take
  // none.
  kSetAside,
};

// Keeps the device's build slots full, and hands over the builds as they end. Used from one thread.
class BuildQueue {
 public:
  // The longest that Next() waits.
  static constexpr absl::Duration kPollInterval = absl::Milliseconds(5);

  // The references must outlive this object.
  BuildQueue(JobDevice& device, Proposer& proposer, const JobOptions& options)
      : device_(device), proposer_(proposer), options_(options) {}

  // Next() will give this candidate's build before any other.
  void StartFirst(const Candidate& candidate);
  // Queued candidates go before the searcher's proposals.
  void Queue(const Candidate& candidate) { queued_.push_back(candidate); }
  // Starts builds in the free slots. With `fill_all`, waits for the searcher to fill every one.
  void Refill(bool fill_all);

  // Of the builds that have ended, gives the earliest of those whose turn comes first.
  absl::StatusOr<std::optional<Build>> Next(absl::FunctionRef<Turn(const Build&)> turn_of);

  // After a Refill(), this means that there is nothing more to try, at least for now.
  bool empty() const { return building_count_ == 0 && ended_.empty(); }
  // Whether it is empty but for the builds that the last Next() set aside.
  bool has_only_set_aside() const { return building_count_ == 0 && ready_count() == 0; }
  bool awaits_first() const { return first_.has_value(); }
  bool has_queued() const { return !queued_.empty(); }

 private:
  void Start(const Candidate& candidate);
  int ready_count() const { return static_cast<int>(ended_.size()) - set_aside_count_; }

  JobDevice& device_;
  Proposer& proposer_;
  const JobOptions& options_;
  std::optional<Candidate> first_;
  std::deque<Candidate> queued_;
  std::deque<Build> ended_;
  int set_aside_count_ = 0;  // Among `ended_`.
  int building_count_ = 0;
  int started_count_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_BUILD_QUEUE_H_
