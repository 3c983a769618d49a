#include "daemon/scheduler/dispatcher.h"

#include <algorithm>

#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/explain/roofline.h"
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

constexpr absl::Duration kRestAfterFailure = absl::Minutes(10);
constexpr absl::Duration kSharingPollInterval = absl::Milliseconds(200);

// Raises the job's trial limit if its search should go on.
bool Extend(v1::Job& job, const v1::TuneResult& result) {
  const int limit = job.options().trial_limit();
  if (result.job().stop_reason() != v1::STOP_REASON_TRIAL_LIMIT || limit >= kMostTrials) {
    return false;
  }
  job.mutable_options()->set_trial_limit(kGrowth * limit + kFirstTrials);
  return true;
}

void LogEnd(const JobTurn& turn, const absl::StatusOr<v1::TuneResult>& result) {
  const int64_t id = turn.queued->job.id();
  if (!result.ok()) {
    const bool expected = absl::IsCancelled(result.status()) || absl::IsAborted(result.status());
    Log(expected ? Severity::kInfo : Severity::kWarning, "job_interrupted",
        {{"job", id}, {"study", turn.study_key}, {"cause", result.status().ToString()}});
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
  std::unique_lock lock(state_.mutex);
  while (const std::optional<JobTurn> turn = AwaitTurn(lock)) {
    lane_.running = turn;
    turn->queued->job.set_state(v1::JOB_STATE_RUNNING);
    lock.unlock();
    Result result = Run(*turn);
    LogEnd(*turn, result);
    if (std::exchange(must_release_, false)) provider_->Release();
    lock.lock();
    lane_.running.reset();
    turn->queued->job.set_state(v1::JOB_STATE_QUEUED);
    Settle(*turn, std::move(result));
    state_.changed.notify_all();
    lock.unlock();
    state_.store.Flush().IgnoreError();  // It is tried again with the next change.
    lock.lock();
  }
  lock.unlock();
  provider_.reset();
}

std::optional<JobTurn> Dispatcher::AwaitTurn(std::unique_lock<std::mutex>& lock) {
  const absl::Time idle = SteadyNow() + setup_.idle_time;
  while (!state_.stopping) {
    state_.Reap(lane_);
    if (!lane_.queue.jobs().empty()) {
      JobTurn turn = lane_.queue.Next();
      if (!state_.IsTaken(lane_, turn)) return turn;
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

void Dispatcher::Settle(const JobTurn& turn, Result result) {
  QueuedJob& queued = *turn.queued;
  if (!result.ok() && state_.stopping) return;  // Shutdown() decides what becomes of it.
  // The cancel may have come just after the turn gave way to other work.
  if (queued.shared->cancelled() && absl::IsAborted(result.status()))
    result = absl::CancelledError("the job was cancelled");
  if (queued.requested() || queued.shared->cancelled()) {
    return state_.End(lane_, turn.queued, std::move(result));
  }
  if (absl::IsAborted(result.status())) return;
  lane_.queue.Completed(turn);
  if (!result.ok()) {
    state_.Rest(turn.study_key, kRestAfterFailure);
    queued.Forget(turn.study_key);
  } else if (turn.kind != JobTurn::Kind::kCheck && !Extend(queued.job, *result)) {
    queued.search_key.reset();
  }
  if (!queued.has_check() && !queued.has_search()) {
    return state_.End(lane_, turn.queued, std::move(result));
  }
  if (!queued.search_key) {
    queued.job.clear_options();
    *queued.job.mutable_study() = queued.wishes[0].demand.study;
  }
  state_.store.Put(queued.job);
}

absl::StatusOr<JobOptions> Dispatcher::Bounds(const JobTurn& turn) {
  if (turn.kind == JobTurn::Kind::kCheck) return ToJobOptions({});
  const std::scoped_lock lock(state_.mutex);
  v1::Job& job = turn.queued->job;
  if (turn.kind == JobTurn::Kind::kFirstSearch) {
    turn.queued->search_key = turn.study_key;
    *job.mutable_study() = turn.study;
    *job.mutable_options() = BackgroundOptions();
    job.clear_new_trial_count();
    job.clear_search_time();
    state_.store.Put(job);
  }
  HONE_ASSIGN_OR_RETURN(JobOptions options, ToJobOptions(job.options()));
  if (!turn.queued->requested()) {
    options.budget = kLongestSearch;
    options.elimination_takes_unspent = false;
  }
  options.budget = std::max(absl::ZeroDuration(), options.budget - FromProto(job.search_time()));
  options.trial_limit = std::max(0, options.trial_limit - job.new_trial_count());
  options.seed += job.new_trial_count();  // So that each turn checks on other inputs.
  return options;
}

Dispatcher::Result Dispatcher::Run(const JobTurn& turn) {
  const bool background = !turn.queued->requested();
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study, setup_.find_study(turn.study));
  const std::unique_ptr<Peers> peers =
      setup_.join_peers && !turn.queued->errand ? setup_.join_peers(*study) : nullptr;
  if (turn.kind != JobTurn::Kind::kSearch && !(peers && peers->HaveNewWinner())) {
    HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(results_, *study));
    if (!answer.to_check) HONE_RETURN_IF_ERROR(answer.failure);
    const bool needed = turn.kind == JobTurn::Kind::kCheck
                            ? answer.to_check.has_value()
                            : answer.needs_search || (peers && peers->AreSearching());
    if (!needed) return v1::TuneResult();
  }
  if (provider_ == nullptr) provider_ = setup_.make_provider(study->device());
  const auto await_turn = [&](absl::Duration taken) {
    return background ? AwaitTurn(turn, taken) : absl::OkStatus();
  };
  HONE_RETURN_IF_ERROR(await_turn(absl::ZeroDuration()));
  HONE_ASSIGN_OR_RETURN(const JobOptions options, Bounds(turn));

  Log(Severity::kInfo, turn.kind == JobTurn::Kind::kCheck ? "check_started" : "job_started",
      {{"job", turn.queued->job.id()},
       {"workload", study->workload().name},
       {"study", study->key()},
       {"device", study->device().name()}});
  ScheduledDevice device(
      provider_->Open(*study, options.timeout, background, turn.queued->shared->stop_token()),
      *provider_, await_turn);
  Result result = turn.kind == JobTurn::Kind::kCheck || turn.queued->errand
                      ? Attend(turn, *study, options, device, peers.get())
                      : Search(turn, *study, options, device, peers.get());
  if (background) Spend(device.unreported());
  const v1::DeviceStats totals = Account(turn, *study, device.Stats());
  if (result.ok()) *result->mutable_job()->mutable_device_stats() = totals;
  return result;
}

v1::DeviceStats Dispatcher::Account(const JobTurn& turn, const Study& study,
                                    const v1::DeviceStats& work) {
  explanations_.AddToTotals(study.device(), work).IgnoreError();  // No result depends on them.
  const std::optional<v1::DevicePeaks> peaks =
      explanations_.Peaks(study.device()).value_or(std::nullopt);
  const std::scoped_lock lock(state_.mutex);
  v1::DeviceStats& totals = *turn.queued->job.mutable_device_stats();
  AddStats(totals, work);
  SetUtilization(totals, peaks);
  return totals;
}

Dispatcher::Result Dispatcher::Attend(const JobTurn& turn, const Study& study,
                                      const JobOptions& options, Device& device, Peers* peers) {
  const v1::Job& job = turn.queued->job;
  const JobTag tag{job.id(), job.origin()};
  const Errand& errand = turn.queued->errand;
  HONE_RETURN_IF_ERROR(errand             ? errand(study, device, tag)
                       : peers != nullptr ? peers->CheckAnswer(options, device, tag)
                                          : CheckAnswer(study, options, device, results_, tag));
  return v1::TuneResult();
}

Dispatcher::Result Dispatcher::Search(const JobTurn& turn, const Study& study,
                                      const JobOptions& options, Device& device, Peers* peers) {
  v1::Job& job = turn.queued->job;  // Only this thread changes a running job.
  const int earlier_trials = job.new_trial_count();
  const absl::Duration earlier_time = FromProto(job.search_time());
  const auto on_progress = [&](const v1::JobProgress& progress) {
    if (progress.phase() == v1::PHASE_SEARCH) {
      const std::scoped_lock lock(state_.mutex);
      job.set_new_trial_count(earlier_trials + progress.new_trial_count());
      lane_.queue.Searched(progress.new_trial_count());
      *job.mutable_search_time() = ToProto(earlier_time + FromProto(progress.elapsed()));
      state_.store.Put(job);
    }
    state_.store.Flush().IgnoreError();  // On a full disk, the next trial ends the job.
    turn.queued->shared->Publish(progress);
  };
  const JobTag tag{job.id(), job.origin()};
  return peers != nullptr ? peers->RunJob(options, device, tag, on_progress)
                          : RunJob(study, options, device, results_, tag, on_progress);
}

void Dispatcher::Spend(absl::Duration taken) {
  next_turn_ = std::max(next_turn_, allowance_.Spend(taken, SteadyNow()));
}

absl::Status Dispatcher::AwaitTurn(const JobTurn& turn, absl::Duration taken) {
  Spend(taken);
  absl::Time last_unshared = SteadyNow();
  while (true) {
    const bool shared = provider_->Shared().value_or(false);
    const absl::Time now = SteadyNow();
    if (!shared) last_unshared = now;
    std::unique_lock lock(state_.mutex);
    lane_.paused = false;
    if (turn.queued->shared->cancelled()) return absl::CancelledError("the job was cancelled");
    if (state_.MustYield(lane_)) return absl::AbortedError("other work goes first");
    if (!shared && now >= next_turn_) return absl::OkStatus();
    if (now - last_unshared > setup_.idle_time) {
      must_release_ = true;
      return absl::AbortedError("another process is using the device");
    }
    lane_.paused = true;
    const absl::Duration pause = shared ? kSharingPollInterval : next_turn_ - now;
    state_.changed.wait_for(lock, absl::ToChronoNanoseconds(std::min(pause, kSharingPollInterval)));
  }
}

}  // namespace hone
