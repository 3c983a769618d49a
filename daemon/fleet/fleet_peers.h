#ifndef HONE_DAEMON_FLEET_FLEET_PEERS_H_
#define HONE_DAEMON_FLEET_FLEET_PEERS_H_

#include <functional>
#include <optional>

#include "daemon/fleet/fleet_session.h"
#include "daemon/scheduler/peers.h"
#include "daemon/store/fleet_store.h"
#include "daemon/tuning/job.h"

namespace hone::fleet {

// The parts of a node that all its turns on devices share.
struct NodeParts {
  BrokerLink& link;
  Claims& claims;
  FleetStore& store;
  ResultStore& results;
};

// Works on a study for one turn, dividing the search with the other nodes that want it. Their
// reports decide only what is run here: every promotion rests on this device's own checks and
// samples. Used from one thread.
class FleetPeers final : public Peers {
 public:
  // What the arguments refer to must outlive this object.
  FleetPeers(const Study& study, NodeParts node)
      : study_(study), node_(node), session_(study, node.link, node.claims) {}

  bool CatchUp() { return session_.CatchUp(); }

  bool HaveNewWinner() override;
  bool AreSearching() override;
  absl::Status CheckAnswer(const JobOptions& options, JobDevice& device, JobTag job) override;
  absl::StatusOr<v1::TuneResult> RunJob(const JobOptions& options, JobDevice& device, JobTag job,
                                        const ProgressCallback& on_progress) override;

 private:
  // The candidate's trial, if this node has run it.
  std::optional<StoredTrial> OwnTrial(const Candidate& candidate);
  // The fleet's best winners, leaving out those that this node's own trials contradict.
  BestReportedWinners FindReportedWinners();
  // Whether this node has yet to compare the reported winner with its own.
  bool NeedsComparing(const ReportedWinner& reported);
  bool HasCurrentWinner();
  // Whether the job can adopt the fleet's winner instead of searching.
  bool CanAdopt(TrialRecorder& recorder);
  // Stores the reported failures that would harm this node too, so that it never runs or serves
  // those candidates. Deletes the ones that have since passed on a retry.
  absl::Status ImportHarmful(const JobOptions& options);

  // Runs the reported winner here. Gives its trial, or null if it fails or is far slower than
  // reported.
  absl::StatusOr<Trial*> TryWinner(TrialRecorder& recorder, const ReportedWinner& reported);
  // Runs the reported winners, the best first, until TryWinner() accepts one, and then runs the
  // challenger too. Gives the accepted trial, or null.
  absl::StatusOr<Trial*> TryBestWinner(TrialRecorder& recorder);
  // Confirms a winner without searching. The fleet's `winner` wins a tie.
  absl::StatusOr<v1::TuneResult> Adopt(TrialRecorder& recorder, Trial* winner);
  absl::StatusOr<v1::TuneResult> Tune(TrialRecorder& recorder);
  absl::StatusOr<v1::StopReason> Search(TrialRecorder& recorder);
  // Gives true if another node's final has found a winner to adopt, and false if this node is to
  // run the final.
  absl::StatusOr<bool> AwaitFinal(TrialRecorder& recorder);

  absl::Duration LongestWait(TrialRecorder& recorder, int leases);
  // Waits until `done`, or until no new result has come for `longest_wait`. Meanwhile the job can
  // be cancelled or give way to another.
  absl::Status Await(JobDevice& device, absl::Duration longest_wait,
                     const std::function<bool()>& done);

  const Study& study_;
  const NodeParts node_;
  FleetSession session_;
  Rng rng_{std::random_device()()};
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FLEET_PEERS_H_
