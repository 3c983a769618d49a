#include "daemon/tuning/trial_recorder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/blame.h"
#include "daemon/tuning/failures.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/profile.h"
#include "daemon/tuning/votes.h"

namespace hone {
namespace {

constexpr int kSamplesOfATry = 2;
// The first few candidates that are tried as the source of the right output come in the order
// written, and the rest at random.
constexpr int kSourcesInOrder = 4;
constexpr int kMostSources = 32;
// A wrong result is repeated this often before it may vote. Each run starts on different garbage,
// so an output that is left unwritten cannot come out the same.
constexpr int kVoteRepeats = 2;

// Version 0.1.0 refused some valid arguments. Its messages lack the advice after a semicolon that
// today's have.
bool IsOutdatedRefusal(const v1::Trial& trial) {
  return trial.status() == v1::TRIAL_STATUS_LAUNCH_FAILED &&
         trial.detail().starts_with("argument ") && trial.detail().find(';') == std::string::npos;
}

// See hone.v1.CallerIntroduction.digest.
std::string VerdictsPartOf(const std::string& digest) { return digest.substr(0, digest.find(':')); }

// Whether the candidate ran, and only its output is at fault.
bool IsRejectedOutput(v1::TrialStatus status) {
  return status == v1::TRIAL_STATUS_WRONG_RESULT || status == v1::TRIAL_STATUS_UNCHECKABLE;
}

v1::Sample ToSample(const Outcome& outcome) {
  v1::Sample sample;
  *sample.mutable_time() = ToProto(outcome.time);
  if (outcome.joules) sample.set_joules(*outcome.joules);
  if (outcome.shared) sample.set_shared(*outcome.shared);
  if (outcome.throttled) sample.set_throttled(*outcome.throttled);
  return sample;
}

}  // namespace

absl::Duration Trial::run_time() const {
  for (const v1::Sample& sample : std::views::reverse(stored.trial.samples())) {
    if (FromProto(sample.time()) > absl::ZeroDuration()) return FromProto(sample.time());
  }
  return absl::ZeroDuration();
}

TrialRecorder::TrialRecorder(const Study& study, JobDevice& device, ResultStore& store, JobTag job,
                             const JobOptions& options, ProgressCallback on_progress)
    : study_(study),
      device_(device),
      store_(store),
      job_(job),
      options_(options),
      on_progress_(std::move(on_progress)),
      start_(device.Now()),
      start_date_(device.Date()),
      rng_(options.seed) {}

absl::Status TrialRecorder::Load() {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> all, store_.Trials(study_.key(), Samples::kWith));
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(store_, study_));
  // A digest can miss an edit, such as one to a library that the caller's function uses.
  const bool doubts_caller =
      study_.workload().caller && std::ranges::none_of(all, &StoredTrial::passed);
  for (StoredTrial& stored : all) {
    const std::optional<Candidate> candidate = study_.Find(stored.strategy_key, stored.params());
    if (!candidate) continue;
    const v1::TrialStatus status = stored.trial.status();
    const bool fault_is_ruled_out =
        stored.trial.has_verification() && gate.RaceCheckFailureOf(*candidate) == nullptr;
    if ((status != v1::TRIAL_STATUS_OK && (options_.retry_failed || fault_is_ruled_out)) ||
        (IsRejectedOutput(status) &&
         (doubts_caller || VerdictsPartOf(stored.trial.caller_digest()) !=
                               VerdictsPartOf(device_.CallerDigest()))) ||
        IsOutdatedRefusal(stored.trial) || IsMachinesFault(status, stored.trial.detail()) ||
        (status == v1::TRIAL_STATUS_TIMED_OUT && stored.timeout < options_.timeout)) {
      const bool failed_race_check =
          stored.trial.verification().has_race_check() || status == v1::TRIAL_STATUS_DATA_RACE;
      if (failed_race_check && !stored.trial.verification().failed_at_other_sizes() &&
          gate.RaceCheckFailureOf(*candidate) != nullptr) {
        failed_race_check_.insert(*candidate);
      }
      to_retry_[*candidate] = std::move(stored);
    } else {
      // A job with a short timeout must not fail a trial that has passed under a longer one.
      if (status == v1::TRIAL_STATUS_OK)
        stored.timeout = std::max(stored.timeout, options_.timeout);
      Trial& trial = trials_.emplace_back(Trial{*candidate, std::move(stored)});
      trial.first_new_sample = trial.stored.trial.samples_size();
      by_candidate_[*candidate] = &trial;
    }
  }
  return absl::OkStatus();
}

std::vector<const StoredTrial*> TrialRecorder::StoredTrials() const {
  std::vector<const StoredTrial*> stored;
  stored.reserve(trials_.size());
  for (const Trial& trial : trials_) {
    if (!trial.postponed) stored.push_back(&trial.stored);
  }
  return stored;
}

std::vector<Candidate> TrialRecorder::Retries() const {
  std::vector<Candidate> candidates;
  candidates.reserve(to_retry_.size());
  for (const auto& [candidate, stored] : to_retry_) candidates.push_back(candidate);
  return candidates;
}

double TrialRecorder::Score(const Outcome& outcome) const {
  return objective().Score(ToSample(outcome));
}

Trial* TrialRecorder::Find(const Candidate& candidate) {
  const auto found = by_candidate_.find(candidate);
  return found == by_candidate_.end() ? nullptr : found->second;
}

void TrialRecorder::UseDataset(const Dataset& dataset) {
  dataset_ = &dataset;
  device_.UseDataset(dataset);
}

absl::Status TrialRecorder::LoadInputs(int recheck) {
  if (study_.needs_votes()) return LoadInputsOf(recheck);
  // See DrawScalars() for the lowest byte.
  return LoadInputsOf((recheck == 0 ? options_.seed : rng_()) << 8 | static_cast<uint8_t>(recheck));
}

absl::Status TrialRecorder::LoadInputsOf(uint64_t seed) {
  inputs_.emplace().set_seed(seed);
  if (dataset_ != nullptr) inputs_->set_dataset(dataset_->name);
  if (study_.needs_votes()) return LoadFromFirstThatRuns();
  HONE_ASSIGN_OR_RETURN(const Outcome outcome, device_.LoadInputs(seed, std::nullopt));
  absl::Status status =
      outcome.ok() ? absl::OkStatus() : ReferenceError(study_, outcome.status, outcome.detail);
  HONE_RETURN_IF_ERROR(store_.SetReferenceFailure(study_, std::string(status.message())));
  return status;
}

// Picks the candidate to give the right output. One that has passed is preferred, since the stored
// votes were compared with its output.
std::optional<Candidate> TrialRecorder::NextSource(int attempt) {
  const auto has_failed = [&](const Candidate& candidate) {
    const Trial* trial = Find(candidate);
    return trial != nullptr && trial->failed();
  };
  if (source_ && (!has_failed(*source_) || Find(*source_)->postponed)) return source_;
  const auto passed = std::ranges::find(trials_, false, &Trial::failed);
  if (passed != trials_.end()) return passed->candidate;
  const int strategy = attempt % static_cast<int>(study_.spaces().size());
  if (attempt >= kSourcesInOrder && !study_.spaces()[strategy].empty()) {
    Candidate picked{strategy, study_.spaces()[strategy].Sample(rng_)};
    if (!has_failed(picked)) return picked;
  }
  return study_.FirstWritten(trials_.size(), has_failed);
}

absl::Status TrialRecorder::LoadFromFirstThatRuns() {
  for (int attempt = 0; attempt < kMostSources; ++attempt) {
    const std::optional<Candidate> source = NextSource(attempt);
    if (!source) break;
    source_ = source;
    HONE_ASSIGN_OR_RETURN(const Outcome outcome, device_.LoadInputs(seed(), source));
    Trial* trial = Find(*source);
    if (outcome.ok()) {
      // The search starts with the default candidate. Any other source needs a trial now, so that
      // its vote counts.
      if (trial != nullptr || source == study_.default_candidate()) return absl::OkStatus();
      HONE_ASSIGN_OR_RETURN(trial, Try({*source}));
      if (trial->postponed) return MachineError();
      Report(v1::PHASE_SEARCH, trial, nullptr);
      if (!trial->failed()) return absl::OkStatus();
      continue;
    }
    if (trial == nullptr) {
      HONE_ASSIGN_OR_RETURN(trial, Start({*source}));
    }
    Record(*trial, outcome);
    trial->stored.vote.emplace().set_abstains(true);
    HONE_RETURN_IF_ERROR(Save());
    Report(v1::PHASE_SEARCH, trial, nullptr);
  }
  HONE_RETURN_IF_ERROR(CountVotes(study_.workload(), StoredTrials()));
  return NoWinnerError();
}

absl::StatusOr<Trial*> TrialRecorder::Start(const Build& build,
                                            std::optional<v1::TrialStatus> fleet_status) {
  // A right output does not disprove a data race, so only a new race check can undo this failure.
  if (failed_race_check_.contains(build.candidate)) {
    HONE_ASSIGN_OR_RETURN(const RaceOutcome outcome, device_.CheckRaces(build.candidate));
    if (outcome.check.result() != v1::RACE_CHECK_RESULT_PASSED) {
      ++new_trial_count_;
      ++failed_trial_count_;
      return by_candidate_[build.candidate] =
                 &trials_.emplace_back(Trial{build.candidate, to_retry_[build.candidate]});
    }
  }
  StoredTrial stored{.strategy_key = study_.StrategyOf(build.candidate).key,
                     .timeout = options_.timeout,
                     .fleet_status = fleet_status};
  stored.SetCandidate(study_.StrategyOf(build.candidate).name, study_.ParamsOf(build.candidate));
  *stored.trial.mutable_build_time() = ToProto(build.outcome.time);
  if (const auto earlier = to_retry_.find(build.candidate); earlier != to_retry_.end()) {
    *stored.trial.mutable_samples() = earlier->second.trial.samples();
  }
  HONE_RETURN_IF_ERROR(store_.StartTrial(study_, stored));
  Trial& trial = trials_.emplace_back(Trial{build.candidate, std::move(stored)});
  trial.first_new_sample = trial.stored.trial.samples_size();
  by_candidate_[build.candidate] = &trial;
  ++new_trial_count_;
  if (!build.outcome.ok()) Record(trial, build.outcome);
  return &trial;
}

absl::StatusOr<Trial*> TrialRecorder::Try(const Build& build) {
  HONE_ASSIGN_OR_RETURN(Trial* const trial, Start(build));
  if (!trial->failed()) HONE_RETURN_IF_ERROR(Check(*trial).status());
  for (int k = 0; k < kSamplesOfATry && !trial->failed(); ++k) {
    HONE_RETURN_IF_ERROR(Sample(*trial, v1::PHASE_SEARCH).status());
  }
  HONE_RETURN_IF_ERROR(Save());
  return trial;
}

absl::Status TrialRecorder::Fail(const Candidate& candidate, const Outcome& failure) {
  Trial* trial = Find(candidate);
  if (trial == nullptr) {
    HONE_ASSIGN_OR_RETURN(trial, Start({candidate}));
  }
  if (!trial->failed()) Record(*trial, failure);
  return Save();
}

const std::string& TrialRecorder::WorkloadWord() const {
  return options_.names_workload_by_id ? study_.workload().id : study_.workload().name;
}

absl::Status TrialRecorder::MachineError() const { return hone::MachineError(postponed_cause_); }

absl::Status TrialRecorder::NoWinnerError() const {
  return hone::NoWinnerError(study_, StoredTrials(), WorkloadWord());
}

absl::Status TrialRecorder::RequireStillPassing(const Trial& trial) const {
  if (trial.postponed) return MachineError();
  if (!trial.failed()) return absl::OkStatus();
  const v1::Trial& message = trial.stored.trial;
  return FailedPrecondition("trial ", message.id(), " has now failed (",
                            StatusText(message.status()), "): ", message.detail(), "\n",
                            TryCommandText(WorkloadWord(), message.id()));
}

void TrialRecorder::Record(Trial& trial, const Outcome& outcome) {
  if (outcome.machines_fault) {
    trial.postponed = true;
    ++postponed_count_;
    postponed_cause_ = FirstLine(outcome.detail);
    return;
  }
  v1::Trial& message = trial.stored.trial;
  changed_.insert(&trial);
  if (message.status() == outcome.status) return;
  message.set_caller_digest(device_.CallerDigest());
  message.set_status(outcome.status);
  const bool had_failed = outcome.ok() && to_retry_.contains(trial.candidate);
  message.set_detail(had_failed ? kPassedOnRetry : outcome.detail);
  if (!message.has_end_time()) *message.mutable_end_time() = ToProto(device_.Date());

  trial.stored.fingerprint = outcome.fingerprint;
  if (outcome.ok()) return;
  if (inputs_) *message.mutable_failed_on() = *inputs_;
  message.clear_accuracy();
  message.clear_verification();
  trial.stored.median_score.reset();
  trial.new_median.reset();
  ++failed_trial_count_;
}

absl::StatusOr<Outcome> TrialRecorder::Check(Trial& trial, StartingMemory memory) {
  const absl::Time start = device_.Now();
  HONE_ASSIGN_OR_RETURN(Outcome outcome,
                        device_.Check(trial.candidate, trial.stored.timeout, memory));
  if (!trial.stored.trial.has_check_time())
    *trial.stored.trial.mutable_check_time() = ToProto(device_.Now() - start);
  trial.stored.trial.set_caller_digest(device_.CallerDigest());
  if (outcome.status == v1::TRIAL_STATUS_WRONG_RESULT) {
    if (study_.needs_votes()) HONE_RETURN_IF_ERROR(RecordVote(trial, outcome));
    if (memory == StartingMemory::kAsLeft) {
      absl::StrAppend(
          &outcome.detail, "\nIt had passed before. This run had ",
          study_.has_fresh_inputs() ? "new inputs, and " : "",
          "the outputs and the scratch as the last run left them, as in an application.");
    }
  }
  Record(trial, outcome);
  if (v1::Trial& message = trial.stored.trial;
      outcome.prepare_time > absl::ZeroDuration() &&
      (!message.has_prepare_time() || outcome.prepare_time < FromProto(message.prepare_time()))) {
    *message.mutable_prepare_time() = ToProto(outcome.prepare_time);
  }
  if (outcome.ok() && outcome.accuracy.worst_error_over_tolerance() >=
                          trial.stored.trial.accuracy().worst_error_over_tolerance()) {
    *trial.stored.trial.mutable_accuracy() = outcome.accuracy;
  }
  return outcome;
}

absl::Status TrialRecorder::RecordVote(Trial& trial, const Outcome& wrong) {
  v1::Vote vote = wrong.vote;
  // Cutting a run into bands must not change its output, so a difference from that cause gets no
  // vote.
  if (study_.IsCutUnlikeTheReference(trial.candidate)) vote.set_abstains(true);
  for (int k = 0; k < kVoteRepeats && !vote.abstains(); ++k) {
    HONE_ASSIGN_OR_RETURN(const Outcome again, device_.Check(trial.candidate, trial.stored.timeout,
                                                             StartingMemory::kPoisoned));
    if (again.machines_fault) return absl::OkStatus();  // The trial will vote later.
    vote.set_abstains(again.status != wrong.status ||
                      !Agree(wrong.vote, wrong.fingerprint, again.vote, again.fingerprint));
  }
  vote.set_seed(seed());
  trial.stored.vote = std::move(vote);
  trial.stored.fingerprint = wrong.fingerprint;
  changed_.insert(&trial);
  return absl::OkStatus();
}

absl::Status TrialRecorder::CastVote(Trial& trial) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, device_.Check(trial.candidate, trial.stored.timeout,
                                                       StartingMemory::kPoisoned));
  if (outcome.machines_fault) return FailedPrecondition(outcome.detail);
  if (outcome.status != v1::TRIAL_STATUS_WRONG_RESULT) outcome.vote.set_abstains(true);
  HONE_RETURN_IF_ERROR(RecordVote(trial, outcome));
  return Save();
}

absl::Status TrialRecorder::FailRaceCheck(Trial& trial, const Outcome& fault,
                                          const v1::Verification& verification) {
  Record(trial, fault);
  v1::Verification& stored = *trial.stored.trial.mutable_verification();
  stored = verification;
  stored.mutable_race_check()->set_result(v1::RACE_CHECK_RESULT_FAILED);
  return Save();
}

absl::Status TrialRecorder::MarkVerified(Trial& trial) {
  if (const auto& caller = study_.workload().caller)
    trial.verification.set_caller_functions(caller->functions);
  *trial.stored.trial.mutable_verification() = trial.verification;
  changed_.insert(&trial);
  return Save();
}

absl::StatusOr<Outcome> TrialRecorder::Time(Trial& trial) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, device_.Time(trial.candidate, trial.stored.timeout));
  Record(trial, outcome);
  return outcome;
}

absl::StatusOr<Outcome> TrialRecorder::Sample(Trial& trial, v1::Phase phase) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, Time(trial));
  if (outcome.ok()) AddSample(trial, outcome, phase);
  return outcome;
}

absl::Status TrialRecorder::TakeLeastSamples(Trial& trial) {
  const v1::Trial& message = trial.stored.trial;
  const auto is_due = [&] {
    return message.samples_size() < options_.least_sample_count && !trial.postponed &&
           (!trial.failed() || (options_.time_rejected && IsRejectedOutput(message.status())));
  };
  while (is_due()) {
    HONE_ASSIGN_OR_RETURN(const Outcome outcome,
                          device_.Time(trial.candidate, trial.stored.timeout));
    outcome.ok() ? AddSample(trial, outcome, v1::PHASE_SEARCH) : Record(trial, outcome);
  }
  return Save();
}

void TrialRecorder::AddSample(Trial& trial, const Outcome& outcome, v1::Phase phase, int round) {
  v1::Sample& sample = *trial.stored.trial.add_samples() = ToSample(outcome);
  sample.set_phase(phase);
  sample.set_round(round);
  sample.set_job_id(job_.id);
  changed_.insert(&trial);
}

absl::Status TrialRecorder::Save() {
  std::vector<const StoredTrial*> stored;
  for (Trial* trial : std::exchange(changed_, {})) {
    trial->stored.median_score = MedianScore(study_, trial->stored.trial);
    trial->new_median = MedianScore(study_, trial->stored.trial, trial->first_new_sample);
    // A trial that was cut short between its check and its first sample stays unfinished, so that
    // it is run again.
    const v1::Trial& message = trial->stored.trial;
    if (message.status() > v1::TRIAL_STATUS_OK ||
        (trial->stored.passed() && !message.samples().empty())) {
      stored.push_back(&trial->stored);
    }
  }
  return store_.Save(study_, stored);
}

v1::Trial TrialRecorder::WithoutSamples(const Trial& trial) const {
  v1::Trial message = trial.stored.trial;
  AddProfile(study_, message);
  message.clear_samples();
  return message;
}

void TrialRecorder::Report(v1::Phase phase, const Trial* ended, const Trial* leader,
                           int contender_count) {
  if (!on_progress_) return;
  v1::JobProgress progress;
  progress.set_phase(phase);
  *progress.mutable_elapsed() = ToProto(Elapsed());
  progress.set_new_trial_count(new_trial_count_);
  progress.set_failed_trial_count(failed_trial_count_);
  progress.set_contender_count(contender_count);
  if (ended != nullptr && !ended->postponed) *progress.mutable_trial() = WithoutSamples(*ended);
  if (leader != nullptr) *progress.mutable_leader() = WithoutSamples(*leader);
  on_progress_(progress);
}

}  // namespace hone
