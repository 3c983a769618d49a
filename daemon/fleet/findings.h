#ifndef HONE_DAEMON_FLEET_FINDINGS_H_
#define HONE_DAEMON_FLEET_FINDINGS_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "daemon/fleet/wire.h"
#include "daemon/tuning/options.h"

namespace hone::fleet {

// Timings from two machines may differ this much before one is taken to be false.
inline constexpr double kWidestDisagreement = 3;
// Within this ratio, timings from two machines say nothing of which candidate is faster.
inline constexpr double kMachineNoise = 1.03;
// Two sound machines of one model may differ this much in speed.
inline constexpr double kMachineSpread = 1.5;

// A trial, as some node reports it.
struct Finding {
  Candidate candidate;
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::optional<double> score;
  absl::Duration timeout;  // If it timed out.

  // Whether running it costs a worker, or worse.
  bool harmful() const {
    return status == v1::TRIAL_STATUS_CRASHED || status == v1::TRIAL_STATUS_TIMED_OUT ||
           status == v1::TRIAL_STATUS_OUT_OF_BOUNDS;
  }
  // Whether a job with these options has no reason to run it again.
  bool Binds(const JobOptions& options) const;
};

// A winner, as some node reports it.
struct Champion {
  Candidate candidate;
  double score = 0;
  size_t results_before = 0;
};

struct Champions {
  // The newest of those that are said to be the fastest.
  std::optional<Champion> best;
  // The last candidate to have first won after `best` did, if it is said to be somewhat slower. It
  // may have beaten `best` on a slower machine, which only a trial of both can tell.
  std::optional<Champion> challenger;
};

// What the fleet says of one study, as far as it concerns this node's candidates. None of it has
// been verified. Its size is bounded, and a report that comes twice changes nothing.
class Findings {
 public:
  // `study` must outlive it.
  explicit Findings(const Study& study) : study_(study) {}

  // False if the report is past a limit. One that is about another version of the workload may be
  // passed over, but is no fault.
  bool Add(const wire::Report& report);

  // One for each candidate, in the order in which they were first reported.
  const std::vector<Finding>& results() const { return results_; }
  const Finding* Find(const Candidate& candidate) const;

  // Of the winners that are `credible`, and that no result contradicts.
  Champions Best(const std::function<bool(const Champion&)>& credible) const;
  // These only grow.
  int64_t winner_count() const { return winner_count_; }
  int64_t complete_count() const { return complete_count_; }
  // Whether the last winner was of a search that goes on, and none was of a complete one.
  bool ongoing() const { return ongoing_ && complete_count_ == 0; }
  bool has_other_versions() const { return has_other_versions_; }

 private:
  bool AddResult(const wire::Result& result, std::optional<double> score);
  void AddWinner(const wire::Winner& winner, double score);
  bool Contradicts(const Champion& champion) const;

  const Study& study_;
  std::vector<Finding> results_;
  std::map<Candidate, size_t> positions_;
  std::deque<Champion> champions_;  // The oldest first.
  int64_t winner_count_ = 0;
  int64_t complete_count_ = 0;
  bool ongoing_ = false;
  bool has_other_versions_ = false;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FINDINGS_H_
