#include "daemon/tuning/caller_change.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/status.h"
#include "daemon/tuning/verification.h"

namespace hone {
namespace {

constexpr absl::Duration kRefreshingTime = absl::Seconds(2);
constexpr int kRefreshingSamples = 2;
// The winner's time may change by this factor between jobs, on the same data too.
constexpr double kUsualChange = 1.25;

absl::Status Refresh(TrialRecorder& recorder, Trial& trial) {
  if (!trial.failed()) HONE_RETURN_IF_ERROR(recorder.Check(trial).status());
  const int count = std::max(kRefreshingSamples, recorder.options().least_sample_count);
  for (int k = 0; k < count && !trial.failed(); ++k) {
    HONE_RETURN_IF_ERROR(recorder.Sample(trial, v1::PHASE_SEARCH).status());
  }
  return recorder.Save();
}

}  // namespace

absl::Status RefreshForNewCaller(TrialRecorder& recorder) {
  if (!recorder.study().workload().caller) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const auto promotions, recorder.store().Promotions(recorder.study().key()));
  const int64_t winner_id = promotions.empty() ? 0 : promotions.back().promotion().trial_id();
  std::vector<Trial*> stale;
  for (Trial& trial : recorder.trials()) {
    if (!trial.failed() && trial.stored.trial.caller_digest() != recorder.device().CallerDigest())
      stale.push_back(&trial);
  }
  std::ranges::sort(stale, {}, [&](const Trial* trial) {
    return std::pair(trial->stored.trial.id() != winner_id, trial->median_score());
  });
  const std::vector<Candidate> retries =
      recorder.options().trial_limit == 0 ? recorder.Retries() : std::vector<Candidate>();
  if (stale.empty() && retries.empty()) return absl::OkStatus();

  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  bool takes_all = recorder.options().least_sample_count > 0;
  absl::Time enough = recorder.device().Now() + kRefreshingTime;
  for (Trial* trial : stale) {
    if (trial != stale[0] && !takes_all && recorder.device().Now() > enough) break;
    const double earlier_score = trial->median_score();
    HONE_RETURN_IF_ERROR(Refresh(recorder, *trial));
    if (trial != stale[0]) continue;
    takes_all |=
        !(std::abs(std::log(trial->median_score() / earlier_score)) < std::log(kUsualChange));
    if (trial->failed() || trial->stored.trial.id() != winner_id) continue;
    HONE_RETURN_IF_ERROR(Verify(recorder, *trial));
    takes_all |= trial->failed();
    HONE_RETURN_IF_ERROR(recorder.LoadInputs());
    enough = recorder.device().Now() + kRefreshingTime;
  }
  enough = recorder.device().Now() + kRefreshingTime;
  for (const Candidate& candidate : retries) {
    if (!takes_all && recorder.device().Now() > enough) break;
    if (recorder.Find(candidate) != nullptr) continue;
    HONE_RETURN_IF_ERROR(recorder.Try({candidate}).status());
  }
  return absl::OkStatus();
}

}  // namespace hone
