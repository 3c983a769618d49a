#ifndef HONE_DAEMON_FLEET_SHARED_SEARCHER_H_
#define HONE_DAEMON_FLEET_SHARED_SEARCHER_H_

#include <map>
#include <memory>
#include <set>

#include "core/search/searcher.h"
#include "daemon/fleet/fleet_session.h"

namespace hone::fleet {

// A searcher that proposes only what it has claimed, and learns from every node's results. What
// others have claimed counts as pending, and is taken over if their claims end without a result.
class SharedSearcher final : public Searcher {
 public:
  // The references must outlive it, and it has `session` to itself. Once others have held it up
  // for `patience` without bringing a result, it disregards their claims. `first` is to be tried
  // before all else, by whoever claims it.
  SharedSearcher(std::unique_ptr<Searcher> inner, FleetSession& session, const JobOptions& options,
                 absl::Duration patience, Candidate first);

  std::optional<Candidate> Propose() override;
  void Reserve(const Candidate& candidate) override;
  void Observe(const Candidate& candidate, std::optional<double> score) override;
  bool Converged() const override;
  bool Waiting() const override { return waiting_; }

 private:
  void Learn();
  void Tell(const Candidate& candidate, std::optional<double> score, bool counts);
  // Notes that it is in another's hands.
  void Defer(const Candidate& candidate);
  // Claims it, unless it is held or turns out to have a result.
  bool Secure(const Candidate& candidate);
  std::optional<Candidate> TakeOver();
  std::optional<Candidate> Pick();

  const std::unique_ptr<Searcher> inner_;
  FleetSession& session_;
  const JobOptions& options_;
  const absl::Duration patience_;
  const Candidate first_;
  const int64_t complete_at_start_;
  // The results from before this turn that show nothing about whether the search has stalled.
  const size_t uncounted_;

  bool started_ = false;
  // The job's earlier trials, which wait for Propose() so as to take their place in the order.
  std::map<Candidate, std::optional<double>> earlier_;
  size_t results_read_ = 0;
  std::set<Candidate> told_;
  std::set<Candidate> running_;   // Here.
  std::set<Candidate> deferred_;  // Elsewhere.
  bool inner_exhausted_ = false;
  bool waiting_ = false;
  absl::Time held_up_since_ = absl::InfiniteFuture();
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_SHARED_SEARCHER_H_
