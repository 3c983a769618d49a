#include "daemon/explain/measure.h"

#include "core/base/durations.h"
#include "core/base/status.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/decision.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kLeastComparisonRounds = 8;
constexpr int kMostComparisonRounds = 100;
constexpr absl::Duration kComparisonTime = absl::Seconds(1);

// Finds the trials to explain. Gives none if the first is to be the study's answer, and that has
// not been checked yet.
absl::StatusOr<std::vector<Winner>> FindTrialsToExplain(const Study& study,
                                                        const v1::GetProfileRequest& request,
                                                        ResultStore& results) {
  std::vector<Winner> trials;
  if (request.has_other_trial_id()) {
    HONE_ASSIGN_OR_RETURN(trials.emplace_back(),
                          FindPassed(results, study, request.other_trial_id()));
  }
  int64_t id = request.trial_id();
  if (!request.has_trial_id()) {
    HONE_ASSIGN_OR_RETURN(const v1::Best best, FindBest(results, study));
    if (!best.checked()) return std::vector<Winner>();
    id = best.trial_id();
  }
  if (!trials.empty() && trials[0].trial_id == id)
    return Invalid("trial ", id, " cannot be compared with itself");
  HONE_ASSIGN_OR_RETURN(*trials.emplace(trials.begin()), FindPassed(results, study, id));
  return trials;
}

// Stores `record` in the explanation or, if it could not be measured, the reason under `name` among
// the omissions. Only a cancellation is an error.
template <typename Record>
absl::Status SetOrOmit(absl::StatusOr<Record> record, const char* name,
                       Record* (v1::Explanation::*field)(), v1::Explanation& explanation) {
  if (absl::IsCancelled(record.status())) return record.status();
  if (record.ok()) {
    *(explanation.*field)() = *std::move(record);
  } else {
    (*explanation.mutable_omissions())[name] = std::string(record.status().message());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Explanation> Explain(const Trial& trial, JobDevice& device) {
  v1::Explanation explanation;
  HONE_RETURN_IF_ERROR(SetOrOmit(device.TimeStages(trial.candidate, trial.stored.timeout),
                                 "timings", &v1::Explanation::mutable_timings, explanation));
  HONE_RETURN_IF_ERROR(SetOrOmit(device.Count(trial.candidate), "execution_stats",
                                 &v1::Explanation::mutable_execution_stats, explanation));
  return explanation;
}

// Times two trials in alternating order, and gives the speed-up of the first over the second.
absl::StatusOr<v1::Speedup> CompareInTurns(TrialRecorder& recorder, Trial& first, Trial& second) {
  std::array<Finalist, 2> pair = {Finalist{&first}, Finalist{&second}};
  const absl::Time enough = recorder.device().Now() + kComparisonTime;
  for (int round = 0; round < kMostComparisonRounds; ++round) {
    if (round >= kLeastComparisonRounds && recorder.device().Now() >= enough) break;
    for (const int turn : {round % 2, 1 - round % 2}) {
      Trial& trial = *pair[turn].trial;
      HONE_ASSIGN_OR_RETURN(const Outcome sample, recorder.Sample(trial, v1::PHASE_RACE));
      if (!sample.ok()) {
        HONE_RETURN_IF_ERROR(recorder.Save());
        return recorder.RequireStillPassing(trial);
      }
      pair[turn].scores.push_back(recorder.Score(sample));
    }
  }
  HONE_RETURN_IF_ERROR(recorder.Save());
  return SpeedupBetween(pair[0], pair[1]);
}

absl::Status EnsurePeaks(const Study& study, bool refresh, JobDevice& device,
                         ExplanationStore& explanations) {
  HONE_ASSIGN_OR_RETURN(const std::optional<v1::DevicePeaks> stored,
                        explanations.Peaks(study.device()));
  if (stored && !refresh) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(v1::DevicePeaks peaks, device.Calibrate());
  peaks.set_version(1);
  *peaks.mutable_measure_time() = ToProto(device.Date());
  return explanations.SavePeaks(study.device(), peaks);
}

}  // namespace

absl::StatusOr<bool> NeedsMeasuring(const Study& study, const v1::GetProfileRequest& request,
                                    ResultStore& results, ExplanationStore& explanations) {
  HONE_ASSIGN_OR_RETURN(const std::vector<Winner> trials,
                        FindTrialsToExplain(study, request, results));
  if (trials.size() != 1 || request.refresh()) return true;
  HONE_ASSIGN_OR_RETURN(const auto peaks, explanations.Peaks(study.device()));
  HONE_ASSIGN_OR_RETURN(const auto explanation, explanations.Find(trials[0].trial_id));
  return !peaks || !explanation;
}

absl::StatusOr<std::optional<v1::Speedup>> MeasureProfile(const Study& study,
                                                          const v1::GetProfileRequest& request,
                                                          JobDevice& device, ResultStore& results,
                                                          ExplanationStore& explanations,
                                                          JobTag job) {
  const JobOptions options;
  HONE_RETURN_IF_ERROR(EnsurePeaks(study, request.refresh(), device, explanations));
  HONE_ASSIGN_OR_RETURN(std::vector<Winner> trials, FindTrialsToExplain(study, request, results));
  if (trials.empty()) {
    HONE_RETURN_IF_ERROR(CheckAnswer(study, options, device, results, job));
    HONE_ASSIGN_OR_RETURN(trials, FindTrialsToExplain(study, request, results));
  }
  if (trials.empty()) {
    return FailedPrecondition(
        "the first few candidates failed; `hone tune` looks for one that passes");
  }
  TrialRecorder recorder(study, device, results, job, options, {});
  HONE_RETURN_IF_ERROR(recorder.Load());
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  for (const Winner& trial : trials) {
    HONE_ASSIGN_OR_RETURN(const auto stored, explanations.Find(trial.trial_id));
    if (stored && !request.refresh()) continue;
    HONE_ASSIGN_OR_RETURN(const v1::Explanation explanation,
                          Explain(*recorder.Find(trial.candidate), device));
    HONE_RETURN_IF_ERROR(explanations.Save(trial.trial_id, explanation));
  }
  if (trials.size() == 1) return std::nullopt;
  return CompareInTurns(recorder, *recorder.Find(trials[0].candidate),
                        *recorder.Find(trials[1].candidate));
}

}  // namespace hone
