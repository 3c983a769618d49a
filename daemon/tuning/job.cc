#include "daemon/tuning/job.h"

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/caller_change.h"
#include "daemon/tuning/confirm.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/screen.h"
#include "daemon/tuning/verification.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

// A caller who has waited for the winner should not wait for the plan of its plain runs as well.
absl::Status VerifyUnprepared(TrialRecorder& recorder) {
  HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(recorder.store(), recorder.study()));
  Trial* trial = answer.unprepared && answer.to_check ? recorder.Find(*answer.to_check) : nullptr;
  return trial == nullptr || trial->failed() ? absl::OkStatus() : Verify(recorder, *trial);
}

absl::StatusOr<v1::TuneResult> Tune(TrialRecorder& recorder) {
  HONE_RETURN_IF_ERROR(recorder.Load());
  HONE_RETURN_IF_ERROR(RefreshForNewCaller(recorder));
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Searcher> searcher, MakeJobSearcher(recorder));
  const absl::StatusOr<v1::StopReason> reason = Screen(recorder, std::move(searcher));
  const absl::Duration searched = recorder.Elapsed();
  recorder.device().AbandonBuilds();
  HONE_RETURN_IF_ERROR(reason.status());
  return Conclude(recorder, {*reason, searched, GroundsOf(*reason, recorder.job())});
}

}  // namespace

absl::StatusOr<std::unique_ptr<Searcher>> MakeJobSearcher(TrialRecorder& recorder,
                                                          const RemoteStudies& remote) {
  const Study& study = recorder.study();
  const JobOptions& options = recorder.options();
  SearchOptions search{.method = options.search, .seed = options.seed};
  if (options.search == SearchMethod::kModel) {
    HONE_ASSIGN_OR_RETURN(search.history, LoadHistory(recorder.store(), study, remote));
    auto place = search.history.begin();
    for (const v1::PastStudy& given : options.history) {
      place = search.history.insert(place, GivenHistory(given, study)) + 1;
    }
  }
  return MakeSearcher(study.spaces(), std::move(search));
}

Grounds GroundsOf(v1::StopReason reason, JobTag job) {
  if (reason == v1::STOP_REASON_BUDGET) return Grounds::kBoundedSearch;
  if (reason != v1::STOP_REASON_TRIAL_LIMIT) return Grounds::kCompleteSearch;
  return job.origin == v1::JOB_ORIGIN_REQUEST ? Grounds::kBoundedSearch : Grounds::kOngoingSearch;
}

absl::StatusOr<v1::TuneResult> Conclude(TrialRecorder& recorder, const SearchEnd& end) {
  const Study& study = recorder.study();
  ResultStore& store = recorder.store();
  const JobTag job = recorder.job();
  v1::TuneResult result;
  v1::JobSummary& summary = *result.mutable_job();
  *summary.mutable_start_time() = ToProto(recorder.start_date());
  HONE_ASSIGN_OR_RETURN(const std::optional<Winner> incumbent, FindWinner(store, study));
  HONE_ASSIGN_OR_RETURN(v1::Promotion promotion,
                        Confirm(recorder, incumbent ? recorder.Find(incumbent->candidate) : nullptr,
                                end.preferred, end.may_take_unspent));
  *promotion.mutable_evidence()->mutable_promote_time() = ToProto(recorder.device().Date());
  promotion.set_job_id(job.id);
  promotion.set_origin(job.origin);
  promotion.set_workload_id(study.workload().id);
  const bool is_incomplete =
      end.grounds == Grounds::kCompleteSearch && recorder.postponed_count() > 0;
  HONE_RETURN_IF_ERROR(
      store.Promote(study, promotion, is_incomplete ? Grounds::kBoundedSearch : end.grounds));

  if (job.origin == v1::JOB_ORIGIN_REQUEST) HONE_RETURN_IF_ERROR(VerifyUnprepared(recorder));

  *result.mutable_study() = Describe(study);
  *result.mutable_promotion() = std::move(promotion);
  HONE_ASSIGN_OR_RETURN(*result.mutable_best(), FindBest(store, study));
  summary.set_job_id(job.id);
  summary.set_seed(recorder.options().seed);
  summary.set_stop_reason(end.reason);
  summary.set_new_trial_count(recorder.new_trial_count());
  summary.set_trial_count(static_cast<int32_t>(recorder.StoredTrials().size()));
  summary.set_postponed_count(recorder.postponed_count());
  summary.set_postponed_cause(recorder.postponed_cause());
  for (v1::FailureGroup& group : GroupFailures(recorder.StoredTrials())) {
    *summary.add_failures() = std::move(group);
  }
  *summary.mutable_search_time() = ToProto(end.elapsed);
  *summary.mutable_confirm_time() = ToProto(recorder.Elapsed() - end.elapsed);
  return result;
}

absl::StatusOr<v1::TuneResult> RunJob(const Study& study, const JobOptions& options,
                                      JobDevice& device, ResultStore& store, JobTag job,
                                      const ProgressCallback& on_progress) {
  TrialRecorder recorder(study, device, store, job, options, on_progress);
  absl::StatusOr<v1::TuneResult> result = Tune(recorder);
  // A job that was cut short keeps what it has measured.
  if (!result.ok()) recorder.Save().IgnoreError();
  return result;
}

}  // namespace hone
