#include "daemon/fleet/finalists.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/screen.h"

namespace hone::fleet {
namespace {

using CandidatesToTry = std::map<Candidate, std::optional<v1::TrialStatus>>;

// This node's own trials count towards this number. Any other candidate is compared with the winner
// on the node that ran it.
constexpr size_t kFleetFinalists = 3;
constexpr int kMostReplacements = 4;
constexpr int kMostDiffering = 8;
constexpr int kMostAgreeing = 2;
// A result from before a final was considered for that final, unless the node that held the final
// was cut off. So such a result counts only if it is this many times faster than the winner.
constexpr double kEarlierResultMargin = 1.25;

CandidatesToTry PickFinalists(TrialRecorder& recorder, const StudyReports& reports) {
  std::vector<std::pair<double, Candidate>> ranking;
  for (const Trial& trial : recorder.trials()) {
    if (trial.timed()) ranking.emplace_back(trial.median_score(), trial.candidate);
  }
  for (const ReportedResult& result : reports.results()) {
    if (result.score && recorder.Find(result.candidate) == nullptr) {
      ranking.emplace_back(*result.score, result.candidate);
    }
  }
  std::ranges::sort(ranking);
  ranking.resize(std::min(ranking.size(), kFleetFinalists));
  const double noise_ratio = NoiseRatio(recorder);
  CandidatesToTry picked;
  for (const auto& [score, candidate] : ranking) {
    if (score <= noise_ratio * ranking[0].first && recorder.Find(candidate) == nullptr) {
      picked[candidate] = v1::TRIAL_STATUS_OK;
    }
  }
  return picked;
}

}  // namespace

bool HasFasterResult(const ReportedWinner& reported, const StudyReports& reports,
                     TrialRecorder& recorder) {
  for (size_t k = 0; k < reports.results().size(); ++k) {
    const ReportedResult& result = reports.results()[k];
    const double margin = k < reported.results_before ? kEarlierResultMargin : kMachineNoise;
    if (result.score && *result.score * margin < reported.score &&
        result.candidate != reported.candidate && recorder.Find(result.candidate) == nullptr) {
      return true;
    }
  }
  return false;
}

absl::Status TryVoters(TrialRecorder& recorder, const StudyReports& reports) {
  if (!recorder.study().needs_votes()) return absl::OkStatus();
  CandidatesToTry voters;
  std::map<v1::TrialStatus, int> room = {{v1::TRIAL_STATUS_WRONG_RESULT, kMostDiffering},
                                         {v1::TRIAL_STATUS_OK, kMostAgreeing}};
  for (const ReportedResult& result : reports.results()) {
    if (room[result.status]-- > 0) voters[result.candidate] = result.status;
  }
  const bool any_differs = room[v1::TRIAL_STATUS_WRONG_RESULT] < kMostDiffering;
  return any_differs ? ScreenGiven(recorder, voters) : absl::OkStatus();
}

absl::Status TryFinalists(TrialRecorder& recorder, const StudyReports& reports) {
  CandidatesToTry picked = PickFinalists(recorder, reports);
  const Candidate& first = recorder.study().default_candidate();
  const ReportedResult* const known = reports.Find(first);
  if (known == nullptr) {
    picked[first] = std::nullopt;
  } else if (!known->is_harmful() || !known->IsConclusiveFor(recorder.options())) {
    picked[first] = known->status;  // If nothing passes, its failure here tells the user why.
  }
  for (int round = 0; round < kMostReplacements; ++round) {
    HONE_RETURN_IF_ERROR(ScreenGiven(recorder, picked));
    const auto is_as_reported = [&](const auto& entry) {
      const ReportedResult* const result = reports.Find(entry.first);
      return result == nullptr || !result->score ||
             recorder.Find(entry.first)->median_score() <= kMostNoiseRatio * *result->score;
    };
    if (std::ranges::all_of(picked, is_as_reported)) break;
    picked = PickFinalists(recorder, reports);
    if (picked.empty()) break;
  }
  return absl::OkStatus();
}

}  // namespace hone::fleet
