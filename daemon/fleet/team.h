#ifndef HONE_DAEMON_FLEET_TEAM_H_
#define HONE_DAEMON_FLEET_TEAM_H_

#include <functional>
#include <optional>
#include <set>

#include "daemon/fleet/fleet_session.h"
#include "daemon/scheduler/peers.h"
#include "daemon/store/fleet_store.h"
#include "daemon/tuning/job.h"

namespace hone::fleet {

// What all of a node's turns share.
struct Node {
  BrokerLink& link;
  Claims& claims;
  FleetStore& store;
  ResultStore& results;
};

// A turn's work on a study, divided with the other nodes that want it. What they report decides
// only what is run here: every promotion rests on this device's own checks and samples.
class Team final : public Peers {
 public:
  // What the arguments refer to must outlive it.
  Team(const Study& study, Node node)
      : study_(study), node_(node), session_(study, node.link, node.claims) {}

  bool CatchUp() { return session_.CatchUp(); }

  bool HaveNewWinner() override;
  bool AreSearching() override;
  absl::Status CheckAnswer(const JobOptions& options, Device& device, JobTag job) override;
  absl::StatusOr<v1::TuneResult> RunJob(const JobOptions& options, Device& device, JobTag job,
                                        const ProgressCallback& on_progress) override;

 private:
  struct Work {
    TrialRecorder& recorder;
    const JobOptions& options;
    JobTag job;
  };

  std::optional<StoredTrial> OwnTrial(const Candidate& candidate);
  // Leaving out those that this node's own trials have disproved.
  Champions FindChampions();
  // Whether this node has yet to weigh it.
  bool IsNews(const Champion& champion);
  bool HasSettledWinner();
  // Whether the fleet's winner gives the job all that it is for.
  bool Suffices(const Work& work);
  // Stores the failures that would harm this node too, so that it never runs or serves them, and
  // deletes those that have passed on a retry since.
  absl::Status ImportHarmful(const JobOptions& options);

  // Its trial, if it passes here and keeps its time. Else null.
  absl::StatusOr<Trial*> Try(const Work& work, const Champion& champion);
  // The trial of the best winner that does, or null. Its challenger gets a trial too.
  absl::StatusOr<Trial*> TryBestWinner(const Work& work);
  absl::StatusOr<v1::TuneResult> Adopt(const Work& work, Trial* champion);
  absl::StatusOr<v1::TuneResult> Tune(const Work& work);
  absl::StatusOr<v1::StopReason> Search(const Work& work);
  // Says whether another node's final stands for this one's too. If not, this one is to hold it.
  absl::StatusOr<bool> AwaitFinal(const Work& work);

  absl::Duration Patience(const Work& work, int leases);
  // Waits, with the device free for whatever comes first, until `done` or out of `patience`.
  absl::Status Await(Device& device, absl::Duration patience, const std::function<bool()>& done);

  const Study& study_;
  const Node node_;
  FleetSession session_;
  Rng rng_{std::random_device()()};
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_TEAM_H_
