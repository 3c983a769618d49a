#ifndef HONE_DAEMON_SCHEDULER_PEERS_H_
#define HONE_DAEMON_SCHEDULER_PEERS_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// The other nodes of a fleet, as one turn on one study meets them. Trouble in reaching them is
// never an error: the turn then works alone. Used from one thread.
class Peers {
 public:
  virtual ~Peers() = default;

  // Whether they have a winner that this node has yet to weigh.
  virtual bool HaveNewWinner() = 0;
  // Whether their winner is that of a search which goes on.
  virtual bool AreSearching() = 0;

  // These stand in for the functions of the same names in tuning/.
  virtual absl::Status CheckAnswer(const JobOptions& options, Device& device, JobTag job) = 0;
  virtual absl::StatusOr<v1::TuneResult> RunJob(const JobOptions& options, Device& device,
                                                JobTag job,
                                                const ProgressCallback& on_progress) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_PEERS_H_
