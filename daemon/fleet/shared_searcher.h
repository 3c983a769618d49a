#ifndef HONE_DAEMON_FLEET_SHARED_SEARCHER_H_
#define HONE_DAEMON_FLEET_SHARED_SEARCHER_H_

#include <map>
#include <memory>
#include <set>

#include "core/search/searcher.h"
#include "daemon/fleet/fleet_session.h"

namespace hone::fleet {

// A searcher that proposes only candidates that it has claimed, and learns from every node's
// results. A candidate that another node has claimed counts as pending, and is taken over if that
// claim ends without a result.
class SharedSearcher final : public Searcher {
 public:
  // The references must outlive the searcher, and nothing else may use `session` meanwhile. If
  // other nodes' claims have blocked it for `longest_wait` without a result, it ignores them.
  // `first` is to be tried before any other candidate, by whichever node claims it.
  SharedSearcher(std::unique_ptr<Searcher> inner, FleetSession& session, const JobOptions& options,
                 absl::Duration longest_wait, Candidate first);

  std::optional<Candidate> Propose() override;
  void Reserve(const Candidate& candidate) override;
  void Observe(const Candidate& candidate, std::optional<double> score) override;
  void NoteLongRun(const Candidate& candidate, double seconds) override {
    inner_->NoteLongRun(candidate, seconds);
  }
  bool Converged() const override;
  bool Waiting() const override { return waiting_; }

 private:
  // Passes the results and claims that have come on to the inner searcher.
  void PassOnReports();
  // Passes one result on, unless it has been already. `counts` says whether it counts towards
  // convergence as another node's work.
  void PassOn(const Candidate& candidate, std::optional<double> score, bool counts);
  // Notes that another node is working on the candidate.
  void Defer(const Candidate& candidate);
  // Claims the candidate. Gives false if another node holds it, or if it turns out to have a
  // result.
  bool ClaimIfUntried(const Candidate& candidate);
  std::optional<Candidate> TakeOver();
  std::optional<Candidate> Pick();

  const std::unique_ptr<Searcher> inner_;
  FleetSession& session_;
  const JobOptions& options_;
  const absl::Duration longest_wait_;
  const Candidate first_;
  const int64_t complete_at_start_;
  // How many of the fleet's first results do not count towards convergence.
  const size_t stale_count_;

  bool started_ = false;
  // This node's earlier trials. They are held back until Propose(), so that the inner searcher sees
  // them in the fleet's order.
  std::map<Candidate, std::optional<double>> earlier_;
  size_t results_read_ = 0;
  std::set<Candidate> passed_on_;
  std::set<Candidate> running_;   // Claimed by this node.
  std::set<Candidate> deferred_;  // Claimed by other nodes.
  bool inner_exhausted_ = false;
  bool waiting_ = false;
  absl::Time blocked_since_ = absl::InfiniteFuture();
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_SHARED_SEARCHER_H_
