#include "daemon/scheduler/dispatcher.h"

#include <algorithm>

#include "core/base/durations.h"
#include "core/base/log.h"
#include "daemon/explain/roofline.h"
#include "daemon/scheduler/scheduled_device.h"
#include "daemon/scheduler/waiting_clients.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/job.h"

namespace hone {
namespace {

// A background search confirms a winner after 12, 48, 156 and 480 trials, so that clients gain
// early.
constexpr int kFirstTrials = 12;
constexpr int kGrowth = 3;
constexpr int kMostTrials = 480;
constexpr absl::Duration kLongestSearch = absl::Minutes(2);

// The checks that a search of a range has left get this long before another such search.
constexpr absl::Duration kHoldAfterRange = absl::Seconds(10);
constexpr absl::Duration kSharingPollInterval = absl::Milliseconds(200);
// This is several of the intervals at which clients report their runs.
constexpr absl::Duration kTunedRunMemory = absl::Seconds(2);

// Raises the job's trial limit and returns true if its search should go on.
bool ExtendSearch(v1::Job& job, const v1::TuneResult& result) {
  const int limit = job.options().trial_limit();
  if (result.job().stop_reason() != v1::STOP_REASON_TRIAL_LIMIT || limit >= kMostTrials) {
    return false;
  }
  int next = kGrowth * limit + kFirstTrials;
  while (next <= job.new_trial_count() && next < kMostTrials) next = kGrowth * next + kFirstTrials;
  job.mutable_options()->set_trial_limit(next);
  return true;
}

bool IsOnRange(const JobTurn& turn) {
  return turn.kind == JobTurn::Kind::kRangeSearch ||
         (turn.kind == JobTurn::Kind::kRequestedSearch && turn.queued->job.has_range());
}

void LogEnd(const JobTurn& turn, const absl::StatusOr<v1::TuneResult>& result) {
  const int64_t id = turn.queued->job.id();
  if (!result.ok()) {
    const bool expected = absl::IsCancelled(result.status()) || absl::IsAborted(result.status());
    Log(expected ? Severity::kInfo : Severity::kWarning, "job_interrupted",
        {{"job", id}, {"study", turn.study_key}, {"cause", result.status().ToString()}});
  } else if (result->has_range()) {
    Log(Severity::kInfo, "portfolio_confirmed",
        {{"job", id},
         {"range", turn.study_key},
         {"trials", int64_t{result->job().new_trial_count()}},
         {"members", int64_t{result->range().members_size()}}});
  } else if (result->has_best()) {
    Log(Severity::kInfo, "winner_confirmed",
        {{"job", id},
         {"study", turn.study_key},
         {"trials", int64_t{result->job().new_trial_count()}},
         {"winner", CandidateText(result->best().strategy(), result->best().params())}});
  }
}

}  // namespace

v1::TuneOptions BackgroundOptions() {
  v1::TuneOptions options;
  options.set_trial_limit(kFirstTrials);
  return Describe(*ToJobOptions(options));
}

void Dispatcher::Serve() {
  while (const std::optional<JobTurn> turn = BeginTurn()) {
    Result result = Run(*turn);
    LogEnd(*turn, result);
    if (std::exchange(must_release_, false)) provider_->Release();
    EndTurn(*turn, std::move(result));
    setup_.jobs.Flush().IgnoreError();  // The next flush tries again.
  }
}

std::optional<JobTurn> Dispatcher::BeginTurn() {
  const absl::Time idle = SteadyNow() + setup_.idle_time;
  MutexLock lock(state_.mutex);
  while (!state_.stopping) {
    state_.EndCancelledJobs(card_);
    if (!card_.queue.jobs().empty()) {
      if (JobTurn turn = card_.queue.NextTurn(); !state_.IsStudyRunning(turn.study_key)) {
        turn.queued->job.set_state(v1::JOB_STATE_RUNNING);
        return card_.running = std::move(turn);
      }
    }
    if (provider_ == nullptr) {
      state_.changed.wait(lock);
    } else if (SteadyNow() < idle) {
      state_.changed.wait_for(lock, absl::ToChronoNanoseconds(idle - SteadyNow()));
    } else {
      lock.unlock();
      provider_.reset();
      lock.lock();
    }
  }
  return std::nullopt;
}

void Dispatcher::EndTurn(const JobTurn& turn, Result result) {
  const MutexLock lock(state_.mutex);
  QueuedJob& queued = *turn.queued;
  card_.running.reset();
  queued.job.set_state(v1::JOB_STATE_QUEUED);
  state_.changed.notify_all();
  if (!result.ok() && state_.stopping) return;  // Shutdown() decides what becomes of the job.
  // The job may have been cancelled just after the turn gave way to other work.
  if (queued.shared->cancelled() && absl::IsAborted(result.status()))
    result = absl::CancelledError("the job was cancelled");
  if (queued.requested() || queued.shared->cancelled()) {
    return state_.EndJob(card_, turn.queued, std::move(result));
  }
  if (absl::IsAborted(result.status())) return;  // The turn was pre-empted, and will be repeated.
  card_.queue.NoteCompleted(turn);
  BackgroundWork& work = *queued.background();
  if (turn.kind == JobTurn::Kind::kRangeSearch) {
    if (!result.ok() || !ExtendSearch(queued.job, *result)) {
      state_.HoldOff(RangeSearchKey(work.range_key),
                     result.ok() ? kHoldAfterRange : kHoldAfterFailure);
      work.searches_range = work.has_served_range = false;
      // Queries ask again if they still need a search.
      for (auto& study : work.waiting) study.needs.search = study.is_in_search = false;
    }
  } else if (!result.ok()) {
    // A caller that has gone may come back at once.
    if (!absl::IsCancelled(result.status())) state_.HoldOff(turn.study_key, kHoldAfterFailure);
    std::erase_if(work.waiting, [&](auto& each) { return each.needs.study_key == turn.study_key; });
    if (work.searched_study_key == turn.study_key) work.searched_study_key.reset();
  } else if (turn.kind != JobTurn::Kind::kCheck && !ExtendSearch(queued.job, *result)) {
    work.searched_study_key.reset();
  }
  work.DropMetNeeds();
  if (!queued.has_check() && !queued.has_search()) {
    return state_.EndJob(card_, turn.queued, std::move(result));
  }
  if (!work.searched_study_key && !work.searches_range) {
    queued.job.clear_options();
    queued.job.clear_range();
    *queued.job.mutable_study() = work.waiting[0].needs.selector;
  }
  setup_.jobs.Put(queued.job);
}

absl::StatusOr<JobOptions> Dispatcher::OptionsFor(const JobTurn& turn) {
  if (turn.kind == JobTurn::Kind::kCheck) return ToJobOptions({});
  const MutexLock lock(state_.mutex);
  v1::Job& job = turn.queued->job;
  const bool is_range = turn.kind == JobTurn::Kind::kRangeSearch;
  if (turn.kind == JobTurn::Kind::kFirstSearch || (is_range && !job.has_range())) {
    BackgroundWork& work = *turn.queued->background();
    if (is_range) job.mutable_range();
    if (!work.searches_range) work.searched_study_key = turn.study_key;
    *job.mutable_study() = turn.study;
    *job.mutable_options() = BackgroundOptions();
    job.clear_new_trial_count();
    job.clear_search_time();
    setup_.jobs.Put(job);
  }
  HONE_ASSIGN_OR_RETURN(JobOptions options, ToJobOptions(job.options()));
  if (!turn.queued->requested()) {
    options.budget = kLongestSearch;
    options.elimination_takes_unspent = false;
  }
  options.budget = std::max(absl::ZeroDuration(), options.budget - FromProto(job.search_time()));
  options.trial_limit = std::max(0, options.trial_limit - job.new_trial_count());
  options.seed += job.new_trial_count();  // Each turn then checks on other inputs.
  return options;
}

Dispatcher::Result Dispatcher::Run(const JobTurn& turn) {
  using enum JobTurn::Kind;
  const bool background = !turn.queued->requested();
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study, setup_.find_study(turn.study));
  const std::unique_ptr<Peers> peers = setup_.join_peers && turn.kind != kRequestedTask &&
                                               !IsOnRange(turn) && !study->workload().caller
                                           ? setup_.join_peers(*study)
                                           : nullptr;
  if ((turn.kind == kCheck || turn.kind == kFirstSearch) && !(peers && peers->HaveNewWinner())) {
    HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(setup_.results, *study));
    if (!answer.to_check) HONE_RETURN_IF_ERROR(answer.failure);
    const bool still_needed = turn.kind == kCheck
                                  ? answer.to_check.has_value()
                                  : answer.needs_search || (peers && peers->AreSearching());
    if (!still_needed) return v1::TuneResult();
  }
  const int device_index = study->device().index();
  if (std::exchange(provided_device_index_, device_index) != device_index) provider_.reset();
  if (provider_ == nullptr) provider_ = setup_.make_provider(study->device());
  const auto await_permission = [&](absl::Duration taken) {
    return background ? AwaitPermission(turn, taken) : absl::OkStatus();
  };
  HONE_RETURN_IF_ERROR(await_permission(absl::ZeroDuration()));
  HONE_ASSIGN_OR_RETURN(const JobOptions options, OptionsFor(turn));

  Log(Severity::kInfo, turn.kind == kCheck ? "check_started" : "job_started",
      {{"job", turn.queued->job.id()},
       {"workload", study->workload().name},
       {"study", study->key()},
       {"device", study->device().name()}});
  // A range has many sizes waiting for its builds.
  const bool uses_few_workers = background && !(IsOnRange(turn) && setup_.share_follows_stake);
  ScheduledDevice device(
      provider_->Open(*study, options, uses_few_workers, turn.queued->shared->stop_token()),
      *provider_, await_permission);
  Result result = DoWork(turn, *study, options, device, peers.get());
  if (background) SpendAllowance(device.unreported());
  const v1::DeviceStats totals = AddToTotals(turn, *study, device.Stats());
  if (result.ok()) *result->mutable_job()->mutable_device_stats() = totals;
  return result;
}

Dispatcher::Result Dispatcher::DoWork(const JobTurn& turn, const Study& study,
                                      const JobOptions& options, JobDevice& device, Peers* peers) {
  v1::Job& job = turn.queued->job;  // Only this thread changes a running job.
  const JobTag tag{job.id(), job.origin()};
  if (const auto* task = std::get_if<RequestedTask>(&turn.queued->work)) {
    HONE_RETURN_IF_ERROR(task->run(study, device, tag));
    return v1::TuneResult();
  }
  if (turn.kind == JobTurn::Kind::kCheck) {
    HONE_RETURN_IF_ERROR(peers ? peers->CheckAnswer(options, device, tag)
                               : CheckAnswer(study, options, device, setup_.results, tag));
    return v1::TuneResult();
  }
  const int earlier_trials = job.new_trial_count();
  const absl::Duration earlier_time = FromProto(job.search_time());
  const auto on_progress = [&](const v1::JobProgress& progress) {
    // A range reports each visit, and its job may hold a long list, so that is stored less often.
    const bool is_due = !progress.has_range() ||
                        earlier_trials + progress.new_trial_count() > job.new_trial_count() ||
                        earlier_time + FromProto(progress.elapsed()) >
                            FromProto(job.search_time()) + absl::Seconds(1);
    if (progress.phase() == v1::PHASE_SEARCH && is_due) {
      const MutexLock lock(state_.mutex);
      job.set_new_trial_count(earlier_trials + progress.new_trial_count());
      card_.queue.NoteTrials(progress.new_trial_count());
      *job.mutable_search_time() = ToProto(earlier_time + FromProto(progress.elapsed()));
      setup_.jobs.Put(job);
    }
    setup_.jobs.Flush().IgnoreError();  // On a full disk, the next trial ends the job.
    turn.queued->shared->Publish(progress);
  };
  if (IsOnRange(turn)) {
    RangeTask task{job.range()};
    std::optional<WaitingClients> clients;
    if (!turn.queued->requested()) {
      task.clients = &clients.emplace(state_, *turn.queued, tag);
      task.is_last_turn = job.options().trial_limit() >= kMostTrials;
      task.has_served = turn.queued->background()->has_served_range;
    }
    return RunRangeJob(study, task, options, device, setup_.results, tag, on_progress);
  }
  return peers ? peers->RunJob(options, device, tag, on_progress)
               : RunJob(study, options, device, setup_.results, tag, on_progress);
}

v1::DeviceStats Dispatcher::AddToTotals(const JobTurn& turn, const Study& study,
                                        const v1::DeviceStats& work) {
  setup_.explanations.AddToTotals(study.device(), work).IgnoreError();  // No result needs them.
  const std::optional<v1::DevicePeaks> peaks =
      setup_.explanations.Peaks(study.device()).value_or(std::nullopt);
  const MutexLock lock(state_.mutex);
  v1::DeviceStats& totals = *turn.queued->job.mutable_device_stats();
  AddStats(totals, work);
  SetUtilization(totals, peaks);
  return totals;
}

void Dispatcher::SpendAllowance(absl::Duration taken) {
  paused_until_ = std::max(paused_until_, allowance_.Spend(taken, SteadyNow()));
}

absl::Status Dispatcher::AwaitPermission(const JobTurn& turn, absl::Duration taken) {
  SpendAllowance(taken);
  absl::Time last_unshared = SteadyNow();
  while (true) {
    const bool shared = provider_->IsUsedByOthers().value_or(false);
    const absl::Time now = SteadyNow();
    if (!shared) last_unshared = now;
    MutexLock lock(state_.mutex);
    card_.paused = false;
    // An application that is at its best has nothing to gain from a burst of tuning.
    const bool holds_back =
        now - card_.last_tuned_run < kTunedRunMemory && !turn.queued->blocks_clients();
    if (allowance_.HoldBackSavings(holds_back) || card_.granted > absl::ZeroDuration()) {
      allowance_.Grant(std::exchange(card_.granted, absl::ZeroDuration()));
      paused_until_ = allowance_.Spend(absl::ZeroDuration(), now);
    }
    if (turn.queued->shared->cancelled()) return absl::CancelledError("the job was cancelled");
    if (state_.MustYield(card_)) return absl::AbortedError("other work goes first");
    if (holds_back && turn.queued->can_wait()) allowance_.DropGrants();
    if (!shared && now >= paused_until_) return absl::OkStatus();
    if (now - last_unshared > setup_.idle_time) {
      must_release_ = true;
      return absl::AbortedError("another process is using the device");
    }
    card_.paused = true;
    const absl::Duration pause = shared ? kSharingPollInterval : paused_until_ - now;
    state_.changed.wait_for(lock, absl::ToChronoNanoseconds(std::min(pause, kSharingPollInterval)));
  }
}

}  // namespace hone
