#ifndef HONE_DAEMON_RANGE_RANGE_JOB_H_
#define HONE_DAEMON_RANGE_RANGE_JOB_H_

#include <functional>
#include <vector>

#include "core/range/size_range.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// The clients that a background job on a range works for. Used from the job's thread.
class RangeClients {
 public:
  // Checks the answer at some sizes. It may abandon the device's builds.
  using Check = std::function<absl::Status(JobDevice&)>;

  virtual ~RangeClients() = default;

  // The sizes that the job is to tune and check, each with the time at stake there so far. Later
  // calls give the same ones, and perhaps more.
  virtual std::vector<WeightedSizes> Sizes() = 0;
  // Gives a check that should not wait for the job to come to it, or an empty function. A job that
  // is training soon comes to all of Sizes().
  virtual Check TakeCheck(bool is_training) = 0;
  // Says that all of Sizes() have their members, and only the checks in range are left.
  virtual void NoteServed() = 0;
};

// What a job on a range is to do. Either `range` names the sizes, or `clients` does.
struct RangeTask {
  v1::Range range;
  RangeClients* clients = nullptr;
  // If not, and the search stops at its trial limit, a later turn is to go on with it. This one
  // then keeps fewer members, and does not check them in range.
  bool is_last_turn = true;
  // Whether an earlier turn was cut short after NoteServed(). This one then only checks in range,
  // and leaves the sizes that have come since to a later search, which will train them.
  bool has_served = false;
};

// Searches the range that `study` belongs to, verifies a portfolio, trains its selector, and checks
// the members in range. It builds on what earlier jobs have stored, and stores what it measures
// after each round. A trial of the options is a candidate that it builds. The budget covers the
// search and the training, but not the checks.
absl::StatusOr<v1::TuneResult> RunRangeJob(const Study& study, const RangeTask& task,
                                           const JobOptions& options, JobDevice& device,
                                           ResultStore& store, JobTag job = {},
                                           const ProgressCallback& on_progress = {});

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_RANGE_JOB_H_
