#ifndef HONE_DAEMON_SCHEDULER_PEERS_H_
#define HONE_DAEMON_SCHEDULER_PEERS_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// The other nodes of a fleet, for one turn on one study. If they cannot be reached, the turn works
// alone, and that is not an error. Used from one thread.
class Peers {
 public:
  virtual ~Peers() = default;

  // Whether the peers have reported a winner that this node has not tried yet.
  virtual bool HaveNewWinner() = 0;
  // Whether the search that found the peers' winner is still going on.
  virtual bool AreSearching() = 0;

  // These do what the functions of the same names in tuning/ do, together with the peers.
  virtual absl::Status CheckAnswer(const JobOptions& options, JobDevice& device, JobTag job) = 0;
  virtual absl::StatusOr<v1::TuneResult> RunJob(const JobOptions& options, JobDevice& device,
                                                JobTag job,
                                                const ProgressCallback& on_progress) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_PEERS_H_
