#include "daemon/authoring/trying.h"

#include "absl/strings/ascii.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/describe.h"
#include "daemon/authoring/repeat_files.h"
#include "daemon/tuning/check.h"

namespace hone {
namespace {

constexpr int kKindsOfGarbage = 5;

// Gives the first check that fails, or else the very first.
absl::StatusOr<Outcome> CheckInEachWay(TrialRecorder& recorder, const Candidate& candidate) {
  HONE_ASSIGN_OR_RETURN(Outcome shown, CheckOnce(recorder, candidate, StartingMemory::kPoisoned));
  const auto check = [&](StartingMemory memory) {
    if (!shown.ok()) return absl::OkStatus();
    HONE_ASSIGN_OR_RETURN(Outcome outcome, CheckOnce(recorder, candidate, memory));
    if (!outcome.ok()) shown = std::move(outcome);
    return absl::OkStatus();
  };
  for (int round = 1; round < kKindsOfGarbage; ++round)
    HONE_RETURN_IF_ERROR(check(StartingMemory::kPoisoned));
  // A run on other inputs leaves its scratch to the last one, as an application's earlier call
  // would.
  if (const uint64_t seed = recorder.seed(); shown.ok() && recorder.study().has_fresh_inputs()) {
    HONE_RETURN_IF_ERROR(recorder.LoadInputs(static_cast<uint8_t>(seed) == 1 ? 2 : 1));
    HONE_RETURN_IF_ERROR(check(StartingMemory::kPoisoned));
    if (shown.ok()) HONE_RETURN_IF_ERROR(recorder.LoadInputsOf(seed));
  }
  if (!shown.ok()) return shown;
  HONE_RETURN_IF_ERROR(check(StartingMemory::kAsLeft));
  if (!shown.ok())
    shown.detail += "\nThis run had the outputs and the scratch as the last run left them.";
  return shown;
}

// Checks the study's own dataset and then any siblings, up to the first that fails. The result's
// study names the dataset whose run is given, and the device is left as that run has left it.
absl::StatusOr<Outcome> CheckEachDataset(TrialRecorder& recorder, const TryTask& task,
                                         v1::TryResult& result) {
  const auto check = [&]() -> absl::StatusOr<Outcome> {
    HONE_RETURN_IF_ERROR(task.seed ? recorder.LoadInputsOf(*task.seed) : recorder.LoadInputs());
    return CheckInEachWay(recorder, task.candidate);
  };
  HONE_ASSIGN_OR_RETURN(Outcome outcome, check());
  const std::vector<const Dataset*> siblings = recorder.study().SiblingDatasets();
  if (!outcome.ok() || !task.visits_siblings || siblings.empty()) return outcome;
  for (const Dataset* sibling : siblings) {
    recorder.UseDataset(*sibling);
    HONE_ASSIGN_OR_RETURN(outcome, check());
    if (outcome.ok()) continue;
    outcome.detail.insert(0, "on dataset " + sibling->name + ", ");
    result.mutable_study()->set_dataset(sibling->name);
    return outcome;
  }
  recorder.UseDataset(*recorder.study().dataset());
  return check();
}

// Fills in the result for a candidate that has been built, and says which buffers can be read.
absl::StatusOr<Readable> RunBuilt(TrialRecorder& recorder, const TryTask& task,
                                  v1::TryResult& result) {
  HONE_ASSIGN_OR_RETURN(const Outcome outcome, CheckEachDataset(recorder, task, result));
  result.set_printed(ValidUtf8(outcome.printed));
  *result.mutable_trial() = UnstoredTrial(recorder.study(), task.candidate, outcome);
  if (!outcome.ok()) {
    HONE_ASSIGN_OR_RETURN(*result.mutable_trial(), StoreFailure(recorder, task.candidate, outcome));
  }
  HONE_ASSIGN_OR_RETURN(const std::optional<worker::Inspection> left, recorder.device().Inspect());
  const bool has_run = left && outcome.status != v1::TRIAL_STATUS_LAUNCH_FAILED;
  if (has_run) {
    *result.mutable_outputs() = left->outputs();
    *result.mutable_offsets() = left->offsets();
  }
  if (outcome.ok()) {
    HONE_ASSIGN_OR_RETURN(const RaceOutcome race, recorder.device().CheckRaces(task.candidate));
    *result.mutable_race_check() = race.check;
    if (race.status != v1::TRIAL_STATUS_OK) {
      HONE_ASSIGN_OR_RETURN(*result.mutable_trial(), StoreFailure(recorder, task.candidate, race));
    }
  }
  return has_run ? Readable::kAll : Readable::kInputsAndAnswers;
}

}  // namespace

absl::Status TryCandidate(const Study& study, TryTask task, const Workbench& bench,
                          const std::function<absl::Status(const v1::TryResponse&)>& send) {
  TrialRecorder recorder(study, bench.device, bench.store, bench.job, bench.options, {});
  HONE_RETURN_IF_ERROR(recorder.Load());
  bench.device.StartBuild(task.candidate);
  HONE_ASSIGN_OR_RETURN(const Build build, AwaitBuild(bench.device));
  v1::TryResponse response;
  v1::TryResult& result = *response.mutable_result() = std::move(task.result);
  if (study.needs_votes()) result.add_notices(kNoReferenceNotice);
  Readable readable = Readable::kNone;
  if (build.outcome.ok()) {
    result.set_build_log(std::string(absl::StripAsciiWhitespace(build.outcome.detail)));
    HONE_ASSIGN_OR_RETURN(readable, RunBuilt(recorder, task, result));
  } else {
    HONE_ASSIGN_OR_RETURN(*result.mutable_trial(),
                          StoreFailure(recorder, task.candidate, build.outcome));
  }
  if (const Trial* known = recorder.Find(task.candidate);
      known && known->failed() && result.trial().status() == v1::TRIAL_STATUS_OK) {
    result.add_notices(
        absl::StrCat("it failed as trial ", known->stored.trial.id(), " (",
                     StatusText(known->stored.trial.status()),
                     "), and stays barred; `hone tune --retry-failed` gives it another trial"));
  }
  HONE_RETURN_IF_ERROR(send(response));
  if (!task.with_files) return absl::OkStatus();
  return SendRepeatFiles(recorder, task.candidate, result, readable, task.compile,
                         [&](const std::string& name, std::string content) {
                           v1::TryResponse piece;
                           piece.mutable_file()->set_name(name);
                           piece.mutable_file()->set_content(std::move(content));
                           return send(piece);
                         });
}

}  // namespace hone
