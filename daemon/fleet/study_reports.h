#ifndef HONE_DAEMON_FLEET_STUDY_REPORTS_H_
#define HONE_DAEMON_FLEET_STUDY_REPORTS_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "daemon/fleet/wire.h"
#include "daemon/tuning/options.h"

namespace hone::fleet {

// Scores from two machines may differ by this ratio before one is taken to be false.
inline constexpr double kMostDisagreement = 3;
// Within this ratio, scores from two machines do not say which candidate is faster.
inline constexpr double kMachineNoise = 1.03;
// Two healthy machines of one model may differ in speed by this ratio.
inline constexpr double kMachineSpread = 1.5;

// A trial, as some node reports it.
struct ReportedResult {
  Candidate candidate;
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::optional<double> score;
  absl::Duration timeout;  // Set if it timed out.

  // Whether running the candidate would cost a worker process, or corrupt memory.
  bool is_harmful() const {
    return status == v1::TRIAL_STATUS_CRASHED || status == v1::TRIAL_STATUS_TIMED_OUT ||
           status == v1::TRIAL_STATUS_OUT_OF_BOUNDS;
  }
  // Whether a job with these options has no reason to run the candidate again.
  bool IsConclusiveFor(const JobOptions& options) const;
};

// A winner, as some node reports it.
struct ReportedWinner {
  Candidate candidate;
  double score = 0;
  size_t results_before = 0;  // How many results had been reported before this winner.
};

struct BestReportedWinners {
  // The newest of the winners that are reported to be about the fastest.
  std::optional<ReportedWinner> best;
  // The last candidate whose first win came after that of `best`, if it is reported to be somewhat
  // slower. It may have beaten `best` on a slower machine, which only running both can tell.
  std::optional<ReportedWinner> challenger;
};

// What the fleet has reported of one study, as far as it concerns this node's candidates. None of
// it has been verified. Its size is bounded, and a report that comes twice changes nothing. Not
// thread-safe.
class StudyReports {
 public:
  // `study` must outlive this object.
  explicit StudyReports(const Study& study) : study_(study) {}

  // Gives false if the report is dropped because there are too many. A report about another version
  // of the workload may be ignored, but gives true.
  bool Add(const wire::Report& report);

  // One result for each candidate, in the order in which the candidates were first reported.
  const std::vector<ReportedResult>& results() const { return results_; }
  const ReportedResult* Find(const Candidate& candidate) const;

  // Picks among the winners that are `credible` and that no result contradicts.
  BestReportedWinners Best(const std::function<bool(const ReportedWinner&)>& credible) const;
  // How many winners have been reported, and how many of them came from a complete search.
  int64_t winner_count() const { return winner_count_; }
  int64_t complete_count() const { return complete_count_; }
  // Whether the last winner came from a search that goes on, and none came from a complete search.
  bool ongoing() const { return ongoing_ && complete_count_ == 0; }
  bool has_other_versions() const { return has_other_versions_; }

 private:
  bool AddResult(const wire::Result& result, std::optional<double> score);
  void AddWinner(const wire::Winner& winner, double score);
  bool Contradicts(const ReportedWinner& reported) const;

  const Study& study_;
  std::vector<ReportedResult> results_;
  std::map<Candidate, size_t> positions_;
  std::deque<ReportedWinner> winners_;  // The oldest first.
  int64_t winner_count_ = 0;
  int64_t complete_count_ = 0;
  bool ongoing_ = false;
  bool has_other_versions_ = false;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_STUDY_REPORTS_H_
