#include "daemon/tuning/job.h"

#include "core/base/status.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/confirm.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/screen.h"
#include "daemon/tuning/winner.h"
#include "core/workload/describe.h"
#include "core/base/durations.h"

namespace hone {
namespace {

absl::StatusOr<v1::TuneResult> Tune(Lab& lab, JobTag job, const JobOptions& options,
                                    ResultStore& store) {
  HONE_RETURN_IF_ERROR(lab.Load());
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Searcher> searcher,
                        MakeJobSearcher(lab.study(), options, store));
  const absl::StatusOr<v1::StopReason> reason = Screen(lab, std::move(searcher), options);
  const absl::Duration searched = lab.Elapsed();
  lab.device().AbandonBuilds();
  HONE_RETURN_IF_ERROR(reason.status());
  return Conclude(lab, {*reason, searched, GroundsOf(*reason, job)}, options, store, job);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Searcher>> MakeJobSearcher(const Study& study,
                                                          const JobOptions& options,
                                                          ResultStore& store,
                                                          const RemoteStudies& remote) {
  SearchOptions search{.method = options.search, .seed = options.seed};
  if (options.search == SearchMethod::kModel) {
    HONE_ASSIGN_OR_RETURN(search.history, LoadHistory(store, study, remote));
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

absl::StatusOr<v1::TuneResult> Conclude(Lab& lab, const SearchEnd& end, const JobOptions& options,
                                        ResultStore& store, JobTag job) {
  const Study& study = lab.study();
  v1::TuneResult result;
  v1::JobSummary& summary = *result.mutable_job();
  *summary.mutable_start_time() = ToProto(lab.start_date());
  HONE_ASSIGN_OR_RETURN(const std::optional<Winner> incumbent, FindWinner(store, study));
  HONE_ASSIGN_OR_RETURN(
      v1::Promotion promotion,
      Confirm(lab, incumbent ? lab.Find(incumbent->candidate) : nullptr, end.favorite, options));
  *promotion.mutable_evidence()->mutable_promote_time() = ToProto(lab.device().Date());
  promotion.set_job_id(job.id);
  promotion.set_origin(job.origin);
  promotion.set_workload_id(study.workload().id);
  const bool is_short = end.grounds == Grounds::kCompleteSearch && lab.postponed_count() > 0;
  HONE_RETURN_IF_ERROR(
      store.Promote(study, promotion, is_short ? Grounds::kBoundedSearch : end.grounds));

  *result.mutable_study() = Describe(study);
  *result.mutable_promotion() = std::move(promotion);
  HONE_ASSIGN_OR_RETURN(*result.mutable_best(), FindBest(store, study));
  summary.set_job_id(job.id);
  summary.set_seed(options.seed);
  summary.set_stop_reason(end.reason);
  summary.set_new_trial_count(lab.new_trial_count());
  summary.set_trial_count(static_cast<int32_t>(lab.StoredTrials().size()));
  summary.set_postponed_count(lab.postponed_count());
  summary.set_postponed_cause(lab.postponed_cause());
  for (v1::FailureGroup& group : GroupFailures(lab.StoredTrials())) {
    *summary.add_failures() = std::move(group);
  }
  *summary.mutable_search_time() = ToProto(end.elapsed);
  *summary.mutable_confirm_time() = ToProto(lab.Elapsed() - end.elapsed);
  return result;
}

absl::StatusOr<v1::TuneResult> RunJob(const Study& study, const JobOptions& options, Device& device,
                                      ResultStore& store, JobTag job,
                                      const ProgressCallback& on_progress) {
  Lab lab(study, device, store, job, options, on_progress);
  absl::StatusOr<v1::TuneResult> result = Tune(lab, job, options, store);
  if (!result.ok()) lab.Save().IgnoreError();  // What a job that was cut short has measured.
  return result;
}

}  // namespace hone
