#include "daemon/fleet/finalists.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/screen.h"

namespace hone::fleet {
namespace {

using Shortlisted = std::map<Candidate, std::optional<v1::TrialStatus>>;

// This node's own among them. Any other meets the winner on the node that ran it.
constexpr size_t kFleetFinalists = 3;
constexpr int kMostCallUps = 4;
constexpr int kMostDissenters = 8;
constexpr int kMostSupporters = 2;
// A result from before a final has had its chance there, unless the node that held it was cut off.
constexpr double kOverlooked = 1.25;

Shortlisted PickFinalists(TrialRecorder& recorder, const Findings& findings) {
  std::vector<std::pair<double, Candidate>> ranking;
  for (const Trial& trial : recorder.trials()) {
    if (trial.timed()) ranking.emplace_back(trial.median_score(), trial.candidate);
  }
  for (const Finding& finding : findings.results()) {
    if (finding.score && recorder.Find(finding.candidate) == nullptr) {
      ranking.emplace_back(*finding.score, finding.candidate);
    }
  }
  std::ranges::sort(ranking);
  ranking.resize(std::min(ranking.size(), kFleetFinalists));
  const double band = NoiseBand(recorder);
  Shortlisted picked;
  for (const auto& [score, candidate] : ranking) {
    if (score <= band * ranking[0].first && recorder.Find(candidate) == nullptr) {
      picked[candidate] = v1::TRIAL_STATUS_OK;
    }
  }
  return picked;
}

}  // namespace

bool IsOvertaken(const Champion& champion, const Findings& findings, TrialRecorder& recorder) {
  for (size_t k = 0; k < findings.results().size(); ++k) {
    const Finding& finding = findings.results()[k];
    const double margin = k < champion.results_before ? kOverlooked : kMachineNoise;
    if (finding.score && *finding.score * margin < champion.score &&
        finding.candidate != champion.candidate && recorder.Find(finding.candidate) == nullptr) {
      return true;
    }
  }
  return false;
}

absl::Status BringVoters(TrialRecorder& recorder, const Findings& findings) {
  if (!recorder.study().needs_votes()) return absl::OkStatus();
  Shortlisted voters;
  std::map<v1::TrialStatus, int> room = {{v1::TRIAL_STATUS_WRONG_RESULT, kMostDissenters},
                                         {v1::TRIAL_STATUS_OK, kMostSupporters}};
  for (const Finding& finding : findings.results()) {
    if (room[finding.status]-- > 0) voters[finding.candidate] = finding.status;
  }
  const bool has_dissent = room[v1::TRIAL_STATUS_WRONG_RESULT] < kMostDissenters;
  return has_dissent ? ScreenGiven(recorder, voters) : absl::OkStatus();
}

absl::Status BringFinalists(TrialRecorder& recorder, const Findings& findings,
                            const JobOptions& options) {
  Shortlisted called = PickFinalists(recorder, findings);
  const Candidate& first = recorder.study().default_candidate();
  const Finding* const known = findings.Find(first);
  if (known == nullptr) {
    called[first] = std::nullopt;
  } else if (!known->harmful() || !known->Binds(options)) {
    called[first] = known->status;  // If nothing passes, its failure here tells the user why.
  }
  for (int call = 0; call < kMostCallUps; ++call) {
    HONE_RETURN_IF_ERROR(ScreenGiven(recorder, called));
    const auto is_as_reported = [&](const auto& entry) {
      const Finding* const finding = findings.Find(entry.first);
      return finding == nullptr || !finding->score ||
             recorder.Find(entry.first)->median_score() <= kWidestBand * *finding->score;
    };
    if (std::ranges::all_of(called, is_as_reported)) break;
    called = PickFinalists(recorder, findings);
    if (called.empty()) break;
  }
  return absl::OkStatus();
}

}  // namespace hone::fleet
