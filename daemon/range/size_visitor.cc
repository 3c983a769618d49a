#include "daemon/range/size_visitor.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/verification.h"

namespace hone {
namespace {

// A cell whose check takes this many times the row's best gets no sample, and one that is within
// kCloseRatio of the best gets kSamplesWhenClose.
constexpr double kHopelessRatio = 2.5;
constexpr double kCloseRatio = 1.2;
constexpr size_t kSamplesWhenClose = 3;
// If the reference fails at this many sizes before it has run at any, the fault is not the sizes'.
constexpr int kMostFailedLoads = 3;

// Whether the error is about the study alone, so that other sizes may do.
bool IsDueToSizes(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsOutOfRange(status) ||
         absl::IsInvalidArgument(status);
}

}  // namespace

std::optional<Candidate> SizeVisit::CandidateOf(int column) const {
  std::optional<Candidate> candidate = record_.CandidateIn(*study_, column);
  return candidate && study_->PlanOf(*candidate).ok() ? candidate : std::nullopt;
}

absl::Status SizeVisit::NoteFailure(int column, const Candidate& candidate,
                                    const Outcome& failure) {
  const Params params = study_->ParamsOf(candidate);
  last_failure_ = FailedPrecondition(
      "no candidate of ", study_->workload().name, " passes; ",
      CandidateText(study_->StrategyOf(candidate).name, {params.begin(), params.end()}), " is ",
      StatusText(failure.status), ": ", failure.detail);
  // These failures cost a timeout or a worker each time, or would repeat at all sizes.
  const std::vector<Cell>& cells = record_.table().columns[column].cells;
  if (failure.status == v1::TRIAL_STATUS_TIMED_OUT ||
      ((failure.status == v1::TRIAL_STATUS_BUILD_FAILED ||
        failure.status == v1::TRIAL_STATUS_CRASHED) &&
       std::ranges::none_of(cells, &Cell::is_measured))) {
    record_.search().Bar(column);
  }
  HONE_RETURN_IF_ERROR(recorder_->Fail(candidate, failure));
  if (study_->needs_votes() && failure.status == v1::TRIAL_STATUS_WRONG_RESULT) has_dissent_ = true;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Outcome>> SizeVisit::Check(int column) {
  const std::optional<Candidate> candidate = CandidateOf(column);
  if (!candidate) return Outcome{v1::TRIAL_STATUS_LAUNCH_FAILED};
  if (const Trial* known = recorder_->Find(*candidate); known != nullptr && known->failed()) {
    if (known->postponed) return std::nullopt;
    return Outcome{known->stored.trial.status(), known->stored.trial.detail()};
  }
  HONE_ASSIGN_OR_RETURN(std::optional<Outcome> outcome,
                        builds_.Await(column, ValuesOf(study_->sizes())));
  if (!outcome) {
    HONE_ASSIGN_OR_RETURN(outcome, device_->Check(*candidate, recorder_->options().timeout,
                                                  StartingMemory::kPoisoned));
  }
  if (outcome->machines_fault) return std::nullopt;
  if (outcome->ok()) {
    passed_.push_back(*candidate);
  } else {
    HONE_RETURN_IF_ERROR(NoteFailure(column, *candidate, *outcome));
  }
  return outcome;
}

absl::Status SizeVisit::Measure(int row, int column) {
  HONE_ASSIGN_OR_RETURN(const std::optional<Outcome> checked, Check(column));
  if (!checked) return absl::OkStatus();
  if (!checked->ok()) {
    record_.search().Record(row, column, std::nullopt);
    return absl::OkStatus();
  }
  const double best = record_.table().rows[row].best;
  const bool is_cheap = recorder_->objective().SampleCost().least == absl::ZeroDuration();
  std::vector<double> scores;
  // A first launch can be slow for other reasons, so only a long one counts as a sample.
  if (is_cheap && checked->time > absl::Milliseconds(1) &&
      recorder_->Score(*checked) > kHopelessRatio * best &&
      record_.table().columns[column].result_count > 0) {
    scores.push_back(recorder_->Score(*checked));
  }
  const Candidate candidate = *CandidateOf(column);
  while (scores.empty() ||
         (is_cheap && scores.size() < kSamplesWhenClose && scores[0] < kCloseRatio * best)) {
    HONE_ASSIGN_OR_RETURN(const Outcome sample,
                          device_->Time(candidate, recorder_->options().timeout));
    if (sample.machines_fault) return absl::OkStatus();
    if (!sample.ok()) {
      record_.search().Record(row, column, std::nullopt);
      return NoteFailure(column, candidate, sample);
    }
    if (recorder_->Score(sample) <= 0) return absl::OkStatus();
    scores.push_back(recorder_->Score(sample));
  }
  // An application that shares the device can only make a sample slower.
  record_.search().Record(row, column, std::ranges::min(scores));
  return absl::OkStatus();
}

absl::StatusOr<bool> SizeVisit::Verify(int column, const std::optional<v1::RaceCheck>& race_check) {
  const std::optional<Candidate> candidate = CandidateOf(column);
  if (!candidate) return false;
  // The candidate that gives the right output needs a trial, so that its vote counts.
  if (const auto source = recorder_->source(); source && recorder_->Find(*source) == nullptr) {
    HONE_RETURN_IF_ERROR(recorder_->Try({*source}).status());
  }
  Trial* trial = recorder_->Find(*candidate);
  if (trial == nullptr) {
    HONE_ASSIGN_OR_RETURN(trial, recorder_->Try({*candidate}));
  }
  const Params params = study_->ParamsOf(*candidate);
  if (!trial->failed() && trial->stored.trial.has_verification() &&
      HasRaceCheckFor(record_.MemberAt(column), params, study_->sizes())) {
    return true;
  }
  if (race_check) *trial->verification.mutable_race_check() = *race_check;
  if (!trial->failed()) {
    HONE_RETURN_IF_ERROR(VerifyMember(*recorder_, *trial, record_.MemberAt(column)));
  }
  if (trial->postponed) return recorder_->MachineError();
  if (trial->failed()) last_failure_ = recorder_->RequireStillPassing(*trial);
  return !trial->failed();
}

absl::Status SizeVisit::SettleVotes() {
  if (!has_dissent_) return absl::OkStatus();
  std::vector<Candidate> voters = passed_;
  // The visit may have had too few candidates to settle it.
  const auto other =
      study_->FirstWritten(recorder_->trials().size() + 1, [&](const Candidate& each) {
        return each == recorder_->source() || recorder_->Find(each) != nullptr;
      });
  if (other) voters.push_back(*other);
  if (recorder_->source()) voters.insert(voters.begin(), *recorder_->source());
  for (const Candidate& voter : voters) {
    if (recorder_->Find(voter) == nullptr) HONE_RETURN_IF_ERROR(recorder_->Try({voter}).status());
  }
  return RequireAgreement(*recorder_);
}

absl::StatusOr<std::shared_ptr<const Study>> SizeVisitor::StudyAt(
    const SizeValues& sizes, Listing listing, const std::string& dataset) const {
  const Study& any = record_.study();
  return any.AtSizes(WithValues(any.sizes(), sizes), any.needs_votes() ? Listing::kWhole : listing,
                     dataset);
}

absl::StatusOr<bool> SizeVisitor::Visit(const SizeValues& sizes, const std::vector<int>& columns,
                                        const std::function<absl::Status(SizeVisit&)>& work,
                                        const std::string& dataset) {
  const auto study = StudyAt(sizes, Listing::kFirstOnly, dataset);
  if (!study.ok()) {
    last_failure_ = study.status();
    return false;
  }
  const double amount =
      1 + std::max((*study)->flops().value_or(0), static_cast<double>((*study)->memory_bytes()));
  // Short visits say little about long ones, since their time is mostly overhead.
  if (most_efficient_.time > longest_visit_ / 20 &&
      most_efficient_.time * (amount / most_efficient_.amount) > longest_visit_) {
    return false;
  }
  for (const int column : columns) builds_.Request(column, sizes, /*urgent=*/true);
  for (const int column : columns) HONE_RETURN_IF_ERROR(builds_.Await(column, sizes).status());
  HONE_RETURN_IF_ERROR(builds_.Poll());

  const absl::Time start = device_.Now();
  const bool is_first = !has_loaded_inputs_;  // That one also builds the reference.
  SizeVisit visit(record_, builds_, last_failure_);
  visit.study_ = *study;
  visit.device_ = device_.AtSizes(**study);
  ++options_.seed;
  TrialRecorder& recorder =
      visit.recorder_.emplace(**study, *visit.device_, store_, job_, options_, ProgressCallback());
  HONE_RETURN_IF_ERROR(recorder.Load());
  absl::Status loaded = recorder.LoadInputs();
  if (loaded.ok()) {
    has_loaded_inputs_ = true;
    HONE_RETURN_IF_ERROR(work(visit));
    HONE_RETURN_IF_ERROR(visit.SettleVotes());
  } else {
    last_failure_ = loaded;
    if (!IsDueToSizes(loaded) ||
        (!has_loaded_inputs_ && ++failed_load_count_ >= kMostFailedLoads)) {
      return loaded;
    }
  }
  const absl::Duration time = device_.Now() - start;
  if (loaded.ok() && !is_first &&
      (most_efficient_.amount == 0 ||
       time * (most_efficient_.amount / amount) < most_efficient_.time)) {
    most_efficient_ = {time, amount};
  }
  return loaded.ok();
}

absl::StatusOr<bool> SizeVisitor::IsServable(const SizeValues& sizes, int column) const {
  const auto study = StudyAt(sizes, Listing::kFirstOnly);
  const auto candidate = study.ok() ? record_.CandidateIn(**study, column) : std::nullopt;
  if (!candidate) return false;
  HONE_ASSIGN_OR_RETURN(const auto trials, store_.Trials((*study)->key(), Samples::kWithout));
  return std::ranges::any_of(trials, [&](const StoredTrial& stored) {
    return stored.passed() && stored.trial.has_verification() &&
           (*study)->Find(stored.strategy_key, stored.params()) == candidate;
  });
}

}  // namespace hone
