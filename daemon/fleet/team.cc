#include "daemon/fleet/team.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/fleet/finalists.h"
#include "daemon/fleet/remote_studies.h"
#include "daemon/fleet/shared_searcher.h"
#include "daemon/fleet/watcher.h"
#include "daemon/scheduler/scheduler_state.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/screen.h"
#include "daemon/tuning/winner.h"

namespace hone::fleet {
namespace {

constexpr int kMostChampionsTried = 4;
// A background search that has got this far is not joined by more nodes.
constexpr size_t kMostResultsToJoin = 480;

// How long a job waits for nodes that hold claims and bring nothing.
constexpr int kSearchPatienceLeases = 2;
constexpr int kFinalPatienceLeases = 6;
constexpr int kBackgroundPatience = 10;  // Times as long.
constexpr absl::Duration kAwaitStep = absl::Milliseconds(20);

bool Disproves(const StoredTrial& own, const Champion& champion) {
  return !own.median_score || *own.median_score > kWidestDisagreement * champion.score;
}

}  // namespace

std::optional<StoredTrial> Team::OwnTrial(const Candidate& candidate) {
  std::optional<StoredTrial> trial =
      node_.store
          .FindTrial(study_.key(), study_.StrategyOf(candidate).key, study_.ParamsOf(candidate))
          .value_or(std::nullopt);
  if (trial && IsRemoteFailure(*trial)) return std::nullopt;
  return trial;
}

Champions Team::FindChampions() {
  return session_.findings().Best([&](const Champion& champion) {
    const std::optional<StoredTrial> own = OwnTrial(champion.candidate);
    return !own || !Disproves(*own, champion);
  });
}

bool Team::HasSettledWinner() {
  const std::optional<Winner> winner = FindWinner(node_.results, study_).value_or(std::nullopt);
  return winner && winner->settled;
}

bool Team::HaveNewWinner() {
  const auto [best, challenger] = FindChampions();
  return (best && IsNews(*best)) || (challenger && IsNews(*challenger));
}

bool Team::IsNews(const Champion& champion) {
  const std::optional<StoredTrial> own = OwnTrial(champion.candidate);
  const std::optional<Winner> winner = FindWinner(node_.results, study_).value_or(std::nullopt);
  if (!own || !winner || !winner->settled) return true;
  const std::optional<StoredTrial> incumbent = OwnTrial(winner->candidate);
  return !WasWeighed(*own) && incumbent && own->median_score < incumbent->median_score;
}

bool Team::AreSearching() {
  return session_.findings().ongoing() && session_.findings().results().size() < kMostResultsToJoin;
}

bool Team::Suffices(const Work& work) {
  if (!work.options.early_stop || work.options.retry_failed) return false;
  const bool complete = session_.findings().complete_count() > 0;
  if (work.job.origin == v1::JOB_ORIGIN_REQUEST) return complete && HaveNewWinner();
  return work.job.origin == v1::JOB_ORIGIN_MISS &&
         (complete || (!AreSearching() && !HasSettledWinner()));
}

absl::Status Team::ImportHarmful(const JobOptions& options) {
  HONE_RETURN_IF_ERROR(node_.store.RemoveFailures(study_, [&](const StoredTrial& stored) {
    const std::optional<Candidate> candidate = study_.Find(stored.strategy_key, stored.params());
    const Finding* const finding = candidate ? session_.findings().Find(*candidate) : nullptr;
    return finding != nullptr && finding->status == v1::TRIAL_STATUS_OK;
  }));
  std::vector<StoredTrial> failures;
  for (const Finding& finding : session_.findings().results()) {
    if (!finding.harmful() || !finding.Binds(options)) continue;
    const Strategy& strategy = study_.StrategyOf(finding.candidate);
    StoredTrial& stored = failures.emplace_back(
        StoredTrial{.strategy_key = strategy.key, .timeout = finding.timeout});
    const Params params = study_.ParamsOf(finding.candidate);
    stored.trial.set_strategy(strategy.name);
    stored.trial.mutable_params()->insert(params.begin(), params.end());
    stored.trial.set_status(finding.status);
    *stored.trial.mutable_end_time() = ToProto(absl::Now());
  }
  return node_.store.AddFailures(study_, std::move(failures));
}

absl::StatusOr<Trial*> Team::Try(const Work& work, const Champion& champion) {
  const bool is_new = work.recorder.Find(champion.candidate) == nullptr;
  HONE_RETURN_IF_ERROR(ScreenGiven(work.recorder, {{champion.candidate, v1::TRIAL_STATUS_OK}}));
  Trial& trial = *work.recorder.Find(champion.candidate);
  if (!Disproves(trial.stored, champion)) {
    if (is_new) ++node_.link.tally().accepted_winners;
    trial.was_leader = true;  // Which gets it into the race.
    return &trial;
  }
  ++node_.link.tally().refused_winners;
  Log(Severity::kWarning, "fleet_winner_refused",
      {{"study", study_.key()},
       {"candidate", CandidateText(trial.stored.trial.strategy(), trial.stored.trial.params())},
       {"cause",
        trial.failed() ? StatusText(trial.stored.trial.status()) : "far slower than reported"}});
  return nullptr;
}

absl::StatusOr<Trial*> Team::TryBestWinner(const Work& work) {
  for (int attempt = 0; attempt < kMostChampionsTried; ++attempt) {
    const auto [best, challenger] = FindChampions();
    if (!best) break;
    HONE_ASSIGN_OR_RETURN(Trial* const trial, Try(work, *best));
    if (trial == nullptr) continue;
    if (challenger) HONE_RETURN_IF_ERROR(Try(work, *challenger).status());
    return trial;
  }
  return nullptr;
}

absl::StatusOr<v1::TuneResult> Team::Adopt(const Work& work, Trial* champion) {
  JobOptions options = work.options;
  options.race_takes_unspent = false;
  HONE_RETURN_IF_ERROR(BringVoters(work.recorder, session_.findings()));
  return Conclude(
      work.recorder,
      {v1::STOP_REASON_FLEET, work.recorder.Elapsed(), Grounds::kForeignSearch, champion}, options,
      node_.results, work.job);
}

absl::Status Team::CheckAnswer(const JobOptions& options, Device& device, JobTag job) {
  HONE_RETURN_IF_ERROR(ImportHarmful(options));
  if (HaveNewWinner()) {
    TrialRecorder recorder(study_, device, node_.results, job, options, {});
    HONE_RETURN_IF_ERROR(recorder.Load());
    const Work work{recorder, options, job};
    const absl::StatusOr<Trial*> champion = TryBestWinner(work);
    absl::Status status = champion.status();
    if (status.ok() && *champion != nullptr) status = Adopt(work, *champion).status();
    device.AbandonBuilds();
    if (!status.ok()) recorder.Save().IgnoreError();
    // That is what a winner gives that fails only when it is checked again.
    if (!absl::IsFailedPrecondition(status)) HONE_RETURN_IF_ERROR(status);
  }
  HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(node_.results, study_));
  if (!answer.to_check) return answer.failure;
  return hone::CheckAnswer(study_, options, device, node_.results, job);
}

absl::StatusOr<v1::TuneResult> Team::RunJob(const JobOptions& options, Device& device, JobTag job,
                                            const ProgressCallback& on_progress) {
  HONE_RETURN_IF_ERROR(ImportHarmful(options));
  TrialRecorder recorder(study_, device, node_.results, job, options, on_progress);
  absl::StatusOr<v1::TuneResult> result = Tune({recorder, options, job});
  if (!result.ok()) {
    device.AbandonBuilds();
    recorder.Save().IgnoreError();
  }
  ImportHarmful(options).IgnoreError();  // The next turn does it again.
  return result;
}

absl::StatusOr<v1::TuneResult> Team::Tune(const Work& work) {
  TrialRecorder& recorder = work.recorder;
  HONE_RETURN_IF_ERROR(recorder.Load());
  if (Suffices(work)) {
    HONE_ASSIGN_OR_RETURN(Trial* const champion, TryBestWinner(work));
    if (champion != nullptr) {
      absl::StatusOr<v1::TuneResult> result = Adopt(work, champion);
      if (!champion->failed()) return result;
    }
  }
  const int earlier_trials = recorder.new_trial_count();
  HONE_ASSIGN_OR_RETURN(const v1::StopReason reason, Search(work));
  SearchEnd end{reason, recorder.Elapsed(), GroundsOf(reason, work.job)};
  const bool searched = recorder.new_trial_count() > earlier_trials;
  recorder.device().AbandonBuilds();
  session_.DropTrials();

  HONE_ASSIGN_OR_RETURN(const bool decided, AwaitFinal(work));
  if (decided) {
    HONE_ASSIGN_OR_RETURN(end.favorite, TryBestWinner(work));
  }
  HONE_RETURN_IF_ERROR(BringVoters(recorder, session_.findings()));
  if (end.favorite != nullptr) {
    if (!searched) end.grounds = Grounds::kForeignSearch;
    absl::StatusOr<v1::TuneResult> result =
        Conclude(recorder, end, work.options, node_.results, work.job);
    if (!end.favorite->failed()) return result;
    end.grounds = GroundsOf(reason, work.job);
  }
  HONE_RETURN_IF_ERROR(BringFinalists(recorder, session_.findings(), work.options));
  return Conclude(recorder, end, work.options, node_.results, work.job);
}

absl::StatusOr<v1::StopReason> Team::Search(const Work& work) {
  TrialRecorder& recorder = work.recorder;
  const JobOptions& options = work.options;
  if (options.trial_limit == 0) return v1::STOP_REASON_TRIAL_LIMIT;
  const Findings& findings = session_.findings();
  int64_t complete_seen = findings.complete_count();
  const auto has_ended = [&] {
    const bool is_news =
        std::exchange(complete_seen, findings.complete_count()) < findings.complete_count();
    return is_news && Suffices(work) && FindChampions().best;
  };
  const absl::Duration patience = Patience(work, kSearchPatienceLeases);
  bool ended = false;
  bool seated = false;
  HONE_RETURN_IF_ERROR(Await(recorder.device(), patience, [&] {
    ended = has_ended();
    seated = !ended && session_.ClaimSeat(rng_);
    return ended || seated || recorder.Elapsed() >= options.budget;
  }));
  // Seats come free when a search ends.
  if (ended || (session_.CatchUp() && has_ended())) return v1::STOP_REASON_FLEET;
  if (!seated && recorder.Elapsed() >= options.budget) return v1::STOP_REASON_BUDGET;

  const RemoteStudies remote = options.search == SearchMethod::kModel
                                   ? FindRemoteStudies(node_.link, study_)
                                   : RemoteStudies();
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Searcher> inner,
                        MakeJobSearcher(study_, options, node_.results, remote));
  const Candidate& first = study_.default_candidate();
  const auto is_untried = [&] { return findings.Find(first) == nullptr; };
  bool goes_first = recorder.Find(first) == nullptr && is_untried() && session_.ClaimTrial(first);
  if (goes_first && session_.CatchUp()) goes_first = is_untried();
  return Screen(
      recorder,
      std::make_unique<SharedSearcher>(std::move(inner), session_, options, patience, first),
      options, goes_first);
}

absl::StatusOr<bool> Team::AwaitFinal(const Work& work) {
  const Findings& findings = session_.findings();
  session_.CatchUp();
  const std::optional<Champion> standing = FindChampions().best;
  if (standing && !IsOvertaken(*standing, findings, work.recorder)) return true;
  const int64_t winners_before = findings.winner_count();
  const auto has_new_winner = [&] { return findings.winner_count() > winners_before; };
  HONE_RETURN_IF_ERROR(Await(work.recorder.device(), Patience(work, kFinalPatienceLeases),
                             [&] { return has_new_winner() || session_.ClaimFinal(); }));
  session_.CatchUp();
  return has_new_winner();
}

absl::Duration Team::Patience(const Work& work, int leases) {
  if (work.job.origin != v1::JOB_ORIGIN_REQUEST) leases *= kBackgroundPatience;
  // At random, so that the first to lose it can satisfy the others.
  return leases * session_.lease() * std::uniform_real_distribution(1.0, 1.5)(rng_);
}

absl::Status Team::Await(Device& device, absl::Duration patience,
                         const std::function<bool()>& done) {
  session_.Poll(absl::ZeroDuration());
  absl::Time last_news = SteadyNow();
  while (!done() && SteadyNow() < last_news + patience) {
    HONE_RETURN_IF_ERROR(device.TakeBuild(kAwaitStep / 4).status());  // It may cancel or pre-empt.
    const size_t known = session_.findings().results().size();
    session_.Poll(kAwaitStep);
    session_.TakeClaimedElsewhere();  // Those that last are heard of again when renewed.
    if (session_.findings().results().size() > known) last_news = SteadyNow();
  }
  return absl::OkStatus();
}

}  // namespace hone::fleet
