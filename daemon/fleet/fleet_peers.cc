#include "daemon/fleet/fleet_peers.h"

#include <deque>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/fleet/broker_link.h"
#include "daemon/fleet/finalists.h"
#include "daemon/fleet/shared_searcher.h"
#include "daemon/fleet/topic_reader.h"
#include "daemon/fleet/winner_watcher.h"
#include "daemon/fleet/wire.h"
#include "daemon/scheduler/scheduler_state.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/screen.h"
#include "daemon/tuning/winner.h"

namespace hone::fleet {
namespace {

constexpr int kMostWinnersTried = 4;
// No more nodes join a background search that has this many results.
constexpr size_t kMostResultsToJoin = 480;

// How many leases a job waits for nodes that hold claims but report nothing.
constexpr int kSearchWaitLeases = 2;
constexpr int kFinalWaitLeases = 6;
constexpr int kBackgroundWaitFactor = 10;  // A background job waits this many times as long.
constexpr absl::Duration kAwaitStep = absl::Milliseconds(20);

bool ContradictsReport(const StoredTrial& own, const ReportedWinner& reported) {
  return !own.median_score || *own.median_score > kMostDisagreement * reported.score;
}

// Beyond these limits, the oldest are dropped.
constexpr size_t kMostRemoteStudies = 1000;
constexpr size_t kMostRemoteTrials = 2000;

StoredStudy ToStudy(const std::string& key, const wire::Winner& winner) {
  StoredStudy study{.key = key};
  study.device.set_name(winner.device_name());
  if (v1::Objective_IsValid(winner.objective())) {
    study.objective = static_cast<v1::Objective>(winner.objective());
  }
  for (const wire::Size& size : winner.sizes()) study.sizes[size.name()] = size.value();
  return study;
}

StoredTrial ToTrial(const wire::Report& report, v1::Objective objective) {
  const wire::Result& result = report.result();
  StoredTrial stored{.strategy_key = result.candidate().strategy_key()};
  stored.SetCandidate(result.candidate().strategy(), ParamsOf(result.candidate()));
  stored.trial.set_status(result.status());
  stored.median_score = ScoreOf(report, objective);
  return stored;
}

std::vector<StoredTrial> FetchTrials(BrokerLink& link, const StoredStudy& study,
                                     absl::Time deadline) {
  if (SteadyNow() > deadline) return {};
  std::deque<StoredTrial> trials;
  TopicReader(link, StreamTopic::Results(study.key), [&](const Delivery& delivery) {
    const std::optional<wire::Report> report = ParseReport(delivery.body);
    if (report && report->has_result()) trials.push_back(ToTrial(*report, study.objective));
    if (trials.size() > kMostRemoteTrials) trials.pop_front();
    return report.has_value();
  }).CatchUp(deadline);
  return {trials.begin(), trials.end()};
}

// Lists the fleet's other studies of the same workload that have had a winner, on any device model.
// Their trials are fetched on demand, and only until the link's timeout has passed. `link` must
// outlive the result.
RemoteStudies FindRemoteStudies(BrokerLink& link, const Study& study) {
  const absl::Time deadline = SteadyNow() + link.timeout();
  std::deque<StoredStudy> studies;
  TopicReader(link, StreamTopic::Winners(WinnerKey(study.workload().name, "*")),
              [&](const Delivery& delivery) {
                const std::optional<wire::Report> report = ParseReport(delivery.body);
                const std::string key = LastToken(delivery.subject);
                if (!report || !report->has_winner() || !IsDigest(key))
                  return delivery.body.empty();
                if (key != study.key()) studies.push_front(ToStudy(key, report->winner()));
                if (studies.size() > kMostRemoteStudies) studies.pop_back();
                return true;
              })
      .CatchUp(deadline);
  return {{studies.begin(), studies.end()}, [&link, deadline](const StoredStudy& other) {
            return FetchTrials(link, other, deadline);
          }};
}

}  // namespace

std::optional<StoredTrial> FleetPeers::OwnTrial(const Candidate& candidate) {
  std::optional<StoredTrial> trial =
      node_.store
          .FindTrial(study_.key(), study_.StrategyOf(candidate).key, study_.ParamsOf(candidate))
          .value_or(std::nullopt);
  if (trial && IsRemoteFailure(*trial)) return std::nullopt;
  return trial;
}

BestReportedWinners FleetPeers::FindReportedWinners() {
  return session_.reports().Best([&](const ReportedWinner& reported) {
    const std::optional<StoredTrial> own = OwnTrial(reported.candidate);
    return !own || !ContradictsReport(*own, reported);
  });
}

bool FleetPeers::HasCurrentWinner() {
  const std::optional<Winner> winner = FindWinner(node_.results, study_).value_or(std::nullopt);
  return winner && winner->is_for_this_version;
}

bool FleetPeers::HaveNewWinner() {
  const auto [best, challenger] = FindReportedWinners();
  return (best && NeedsComparing(*best)) || (challenger && NeedsComparing(*challenger));
}

bool FleetPeers::NeedsComparing(const ReportedWinner& reported) {
  const std::optional<StoredTrial> own = OwnTrial(reported.candidate);
  const std::optional<Winner> winner = FindWinner(node_.results, study_).value_or(std::nullopt);
  if (!own || !winner || !winner->is_for_this_version) return true;
  const std::optional<StoredTrial> incumbent = OwnTrial(winner->candidate);
  return !WasComparedHere(*own) && incumbent && own->median_score < incumbent->median_score;
}

bool FleetPeers::AreSearching() {
  return session_.reports().ongoing() && session_.reports().results().size() < kMostResultsToJoin;
}

bool FleetPeers::CanAdopt(TrialRecorder& recorder) {
  if (!recorder.options().early_stop || recorder.options().retry_failed) return false;
  const bool complete = session_.reports().complete_count() > 0;
  if (recorder.job().origin == v1::JOB_ORIGIN_REQUEST) return complete && HaveNewWinner();
  return recorder.job().origin == v1::JOB_ORIGIN_MISS &&
         (complete || (!AreSearching() && !HasCurrentWinner()));
}

absl::Status FleetPeers::ImportHarmful(const JobOptions& options) {
  HONE_RETURN_IF_ERROR(node_.store.RemoveFailures(study_, [&](const StoredTrial& stored) {
    const std::optional<Candidate> candidate = study_.Find(stored.strategy_key, stored.params());
    const ReportedResult* const result = candidate ? session_.reports().Find(*candidate) : nullptr;
    return result != nullptr && result->status == v1::TRIAL_STATUS_OK;
  }));
  std::vector<StoredTrial> failures;
  for (const ReportedResult& result : session_.reports().results()) {
    if (!result.is_harmful() || !result.IsConclusiveFor(options)) continue;
    const Strategy& strategy = study_.StrategyOf(result.candidate);
    StoredTrial& stored =
        failures.emplace_back(StoredTrial{.strategy_key = strategy.key, .timeout = result.timeout});
    stored.SetCandidate(strategy.name, study_.ParamsOf(result.candidate));
    stored.trial.set_status(result.status);
    *stored.trial.mutable_end_time() = ToProto(absl::Now());
  }
  return node_.store.AddFailures(study_, std::move(failures));
}

absl::StatusOr<Trial*> FleetPeers::TryWinner(TrialRecorder& recorder,
                                             const ReportedWinner& reported) {
  const bool is_new = recorder.Find(reported.candidate) == nullptr;
  HONE_RETURN_IF_ERROR(ScreenGiven(recorder, {{reported.candidate, v1::TRIAL_STATUS_OK}}));
  Trial& trial = *recorder.Find(reported.candidate);
  if (!ContradictsReport(trial.stored, reported)) {
    if (is_new) ++node_.link.counts().accepted_winners;
    trial.was_leader = true;  // That gets it into the elimination.
    return &trial;
  }
  ++node_.link.counts().refused_winners;
  Log(Severity::kWarning, "fleet_winner_refused",
      {{"study", study_.key()},
       {"candidate", CandidateText(trial.stored.trial.strategy(), trial.stored.trial.params())},
       {"cause",
        trial.failed() ? StatusText(trial.stored.trial.status()) : "far slower than reported"}});
  return nullptr;
}

absl::StatusOr<Trial*> FleetPeers::TryBestWinner(TrialRecorder& recorder) {
  for (int attempt = 0; attempt < kMostWinnersTried; ++attempt) {
    const auto [best, challenger] = FindReportedWinners();
    if (!best) break;
    HONE_ASSIGN_OR_RETURN(Trial* const trial, TryWinner(recorder, *best));
    if (trial == nullptr) continue;
    if (challenger) HONE_RETURN_IF_ERROR(TryWinner(recorder, *challenger).status());
    return trial;
  }
  return nullptr;
}

absl::StatusOr<v1::TuneResult> FleetPeers::Adopt(TrialRecorder& recorder, Trial* winner) {
  HONE_RETURN_IF_ERROR(TryVoters(recorder, session_.reports()));
  return Conclude(recorder, {v1::STOP_REASON_FLEET, recorder.Elapsed(), Grounds::kForeignSearch,
                             winner, /*may_take_unspent=*/false});
}

absl::Status FleetPeers::CheckAnswer(const JobOptions& options, JobDevice& device, JobTag job) {
  HONE_RETURN_IF_ERROR(ImportHarmful(options));
  if (HaveNewWinner()) {
    TrialRecorder recorder(study_, device, node_.results, job, options, {});
    HONE_RETURN_IF_ERROR(recorder.Load());
    const absl::StatusOr<Trial*> winner = TryBestWinner(recorder);
    absl::Status status = winner.status();
    if (status.ok() && *winner != nullptr) status = Adopt(recorder, *winner).status();
    device.AbandonBuilds();
    if (!status.ok()) recorder.Save().IgnoreError();
    // FAILED_PRECONDITION means that the winner failed when it was checked again, so the next
    // answer is tried.
    if (!absl::IsFailedPrecondition(status)) HONE_RETURN_IF_ERROR(status);
  }
  HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(node_.results, study_));
  if (!answer.to_check) return answer.failure;
  return hone::CheckAnswer(study_, options, device, node_.results, job);
}

absl::StatusOr<v1::TuneResult> FleetPeers::RunJob(const JobOptions& options, JobDevice& device,
                                                  JobTag job, const ProgressCallback& on_progress) {
  HONE_RETURN_IF_ERROR(ImportHarmful(options));
  TrialRecorder recorder(study_, device, node_.results, job, options, on_progress);
  absl::StatusOr<v1::TuneResult> result = Tune(recorder);
  if (!result.ok()) {
    device.AbandonBuilds();
    recorder.Save().IgnoreError();
  }
  ImportHarmful(options).IgnoreError();  // The next turn tries again.
  return result;
}

absl::StatusOr<v1::TuneResult> FleetPeers::Tune(TrialRecorder& recorder) {
  HONE_RETURN_IF_ERROR(recorder.Load());
  if (CanAdopt(recorder)) {
    HONE_ASSIGN_OR_RETURN(Trial* const winner, TryBestWinner(recorder));
    if (winner != nullptr) {
      absl::StatusOr<v1::TuneResult> result = Adopt(recorder, winner);
      if (!winner->failed()) return result;
    }
  }
  const int earlier_trials = recorder.new_trial_count();
  HONE_ASSIGN_OR_RETURN(const v1::StopReason reason, Search(recorder));
  SearchEnd end{reason, recorder.Elapsed(), GroundsOf(reason, recorder.job())};
  const bool searched = recorder.new_trial_count() > earlier_trials;
  recorder.device().AbandonBuilds();
  session_.DropTrials();

  HONE_ASSIGN_OR_RETURN(const bool decided, AwaitFinal(recorder));
  if (decided) {
    HONE_ASSIGN_OR_RETURN(end.preferred, TryBestWinner(recorder));
  }
  HONE_RETURN_IF_ERROR(TryVoters(recorder, session_.reports()));
  if (end.preferred != nullptr) {
    if (!searched) end.grounds = Grounds::kForeignSearch;
    absl::StatusOr<v1::TuneResult> result = Conclude(recorder, end);
    if (!end.preferred->failed()) return result;
    end.grounds = GroundsOf(reason, recorder.job());
  }
  HONE_RETURN_IF_ERROR(TryFinalists(recorder, session_.reports()));
  return Conclude(recorder, end);
}

absl::StatusOr<v1::StopReason> FleetPeers::Search(TrialRecorder& recorder) {
  const JobOptions& options = recorder.options();
  if (options.trial_limit == 0) return v1::STOP_REASON_TRIAL_LIMIT;
  const StudyReports& reports = session_.reports();
  int64_t complete_seen = reports.complete_count();
  const auto has_ended = [&] {
    const bool is_new =
        std::exchange(complete_seen, reports.complete_count()) < reports.complete_count();
    return is_new && CanAdopt(recorder) && FindReportedWinners().best;
  };
  const absl::Duration longest_wait = LongestWait(recorder, kSearchWaitLeases);
  bool ended = false;
  bool has_slot = false;
  HONE_RETURN_IF_ERROR(Await(recorder.device(), longest_wait, [&] {
    ended = has_ended();
    has_slot = !ended && session_.ClaimSearchSlot(rng_);
    return ended || has_slot || recorder.Elapsed() >= options.budget;
  }));
  // A slot may have come free only because the search has ended.
  if (ended || (session_.CatchUp() && has_ended())) return v1::STOP_REASON_FLEET;
  if (!has_slot && recorder.Elapsed() >= options.budget) return v1::STOP_REASON_BUDGET;

  const RemoteStudies remote = options.search == SearchMethod::kModel
                                   ? FindRemoteStudies(node_.link, study_)
                                   : RemoteStudies();
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Searcher> inner, MakeJobSearcher(recorder, remote));
  const Candidate& first = study_.default_candidate();
  const auto is_untried = [&] { return reports.Find(first) == nullptr; };
  bool goes_first = recorder.Find(first) == nullptr && is_untried() && session_.ClaimTrial(first);
  if (goes_first && session_.CatchUp()) goes_first = is_untried();
  return Screen(
      recorder,
      std::make_unique<SharedSearcher>(std::move(inner), session_, options, longest_wait, first),
      goes_first);
}

absl::StatusOr<bool> FleetPeers::AwaitFinal(TrialRecorder& recorder) {
  const StudyReports& reports = session_.reports();
  session_.CatchUp();
  const std::optional<ReportedWinner> current = FindReportedWinners().best;
  if (current && !HasFasterResult(*current, reports, recorder)) return true;
  const int64_t winners_before = reports.winner_count();
  const auto has_new_winner = [&] { return reports.winner_count() > winners_before; };
  HONE_RETURN_IF_ERROR(Await(recorder.device(), LongestWait(recorder, kFinalWaitLeases),
                             [&] { return has_new_winner() || session_.ClaimFinal(); }));
  session_.CatchUp();
  return has_new_winner();
}

absl::Duration FleetPeers::LongestWait(TrialRecorder& recorder, int leases) {
  if (recorder.job().origin != v1::JOB_ORIGIN_REQUEST) leases *= kBackgroundWaitFactor;
  // The wait is random, so that the first node to give up can do the work for the others.
  return leases * session_.lease() * std::uniform_real_distribution(1.0, 1.5)(rng_);
}

absl::Status FleetPeers::Await(JobDevice& device, absl::Duration longest_wait,
                               const std::function<bool()>& done) {
  session_.Poll(absl::ZeroDuration());
  absl::Time last_result = SteadyNow();
  while (!done() && SteadyNow() < last_result + longest_wait) {
    // This call is where the device reports that the job is cancelled, or must give way.
    HONE_RETURN_IF_ERROR(device.TakeBuild(kAwaitStep / 4).status());
    const size_t known = session_.reports().results().size();
    session_.Poll(kAwaitStep);
    session_.TakeClaimedElsewhere();  // A claim that lasts is reported again when it is renewed.
    if (session_.reports().results().size() > known) last_result = SteadyNow();
  }
  return absl::OkStatus();
}

}  // namespace hone::fleet
