#include "daemon/pool/race_check.h"

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/data/element.h"
#include "core/workload/planning/even_fit.h"
#include "core/workload/planning/resizer.h"

namespace hone {
namespace {

using worker::Simulate;

// Work-items whose shares of the data differ by less do the same things.
constexpr double kSameLoad = 1.5;
// A run that may acquit gives up early unless it can end, so it is allowed longer.
constexpr int kBudgetsToAcquit = 4;

// The buffers' elements for each work-item.
double ElementsPerItem(const v1::Plan& plan) {
  double elements = 0;
  for (const v1::Buffer& buffer : plan.buffers()) {
    elements += static_cast<double>(ElementCount(buffer));
  }
  return elements / WorkItems(plan);
}

std::string SizeList(const Sizes& sizes) {
  return absl::StrJoin(sizes, " ", absl::PairFormatter("="));
}

// The constraint that rules out what was shrunk; empty if nothing was.
std::string Unshrunk(const Study& study, const SizedPlan& small) {
  std::vector<std::string> terms;
  for (const auto& [name, size] : study.sizes()) {
    if (small.sizes.at(name) != size) terms.push_back(absl::StrCat(name, " >= ", size));
  }
  if (small.device.compute_units() != study.device().compute_units()) {
    terms.push_back(absl::StrCat("device.compute_units >= ", study.device().compute_units()));
  }
  return absl::StrJoin(terms, " and ");
}

}  // namespace

// One run in the counter.
struct RaceCheck::Attempt {
  SizedPlan sized;
  absl::Status obstacle;  // Why it did not run.
  worker::Reply reply;

  bool finished() const { return reply.simulated().finished(); }
  bool has_fault() const {
    return reply.status() == v1::TRIAL_STATUS_DATA_RACE ||
           reply.status() == v1::TRIAL_STATUS_OUT_OF_BOUNDS;
  }
  int64_t group_count() const { return reply.simulated().stats().workgroups_executed(); }

  RaceOutcome Ended(v1::RaceCheckResult result, absl::string_view reason = "") const {
    RaceOutcome outcome = Unchecked(result, reason);
    outcome.check.mutable_sizes()->insert(sized.sizes.begin(), sized.sizes.end());
    outcome.check.set_workgroup_count(group_count());
    return outcome;
  }

  // The first line is often all that is shown, so the advice is on it.
  RaceOutcome Failure(const std::string& advice, const char* part = "") const {
    const std::string sizes = sized.sizes.empty() ? "" : ", at " + SizeList(sized.sizes);
    RaceOutcome outcome = Ended(v1::RACE_CHECK_RESULT_FAILED);
    outcome.status = reply.status();
    outcome.detail = absl::StrCat(reply.detail(), advice, "\nThe race check found this in Oclgrind",
                                  part, sizes, ".");
    return outcome;
  }
};

RaceOutcome Unchecked(v1::RaceCheckResult result, absl::string_view reason) {
  RaceOutcome outcome;
  outcome.check.set_result(result);
  outcome.check.set_reason(std::string(reason));
  return outcome;
}

absl::StatusOr<RaceCheck::Attempt> RaceCheck::Try(const SizedPlan& sized, Simulate::Mode mode,
                                                  absl::Duration budget) const {
  const absl::StatusOr<worker::Reply> reply = simulator_(sized, mode, budget);
  if (EndsTheJob(reply.status())) return reply.status();
  return Attempt{sized, reply.status(), reply.value_or(worker::Reply())};
}

// The undivided run, and then each size of band. Gives the first that does not finish, or the last.
absl::StatusOr<RaceCheck::Attempt> RaceCheck::TryAll(absl::Duration budget) const {
  HONE_ASSIGN_OR_RETURN(const SizedPlan full, AtStudySizes(study_, candidate_));
  HONE_ASSIGN_OR_RETURN(Attempt attempt, Try(full, Simulate::MODE_CHECK_ALL, budget));
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate_));
  if (!IsBanded(parts) || HasFiles(study_)) return attempt;
  for (size_t k = 0; k < parts.size() && attempt.finished(); ++k) {
    HONE_ASSIGN_OR_RETURN(attempt, Try(parts[k].sized, Simulate::MODE_CHECK_ALL, budget));
  }
  return attempt;
}

absl::StatusOr<bool> RaceCheck::PassesFullRaceCheck() const {
  HONE_ASSIGN_OR_RETURN(const Attempt attempt, TryAll(budget_));
  return attempt.finished();
}

absl::StatusOr<RaceOutcome> RaceCheck::Run() const {
  HONE_ASSIGN_OR_RETURN(const Miniatures small, Shrink(study_, candidate_));
  HONE_ASSIGN_OR_RETURN(const Attempt attempt, Try(small.rough.value_or(small.faithful),
                                                   Simulate::MODE_CHECK_SPREAD, budget_));
  if (small.rough && attempt.has_fault()) return JudgeRoughFault(attempt, small.faithful);
  return Judge(attempt);
}

absl::StatusOr<RaceOutcome> RaceCheck::Judge(const Attempt& attempt) const {
  if (!attempt.obstacle.ok()) {
    // A counter that did not start, or crashed, may do better another time.
    return Unchecked(absl::IsUnimplemented(attempt.obstacle) ? v1::RACE_CHECK_RESULT_INCONCLUSIVE
                                                             : v1::RACE_CHECK_RESULT_SKIPPED,
                     attempt.obstacle.message());
  }
  if (attempt.has_fault()) return Appeal(attempt);
  if (attempt.finished()) return CheckWhatShrinkingHides(attempt);
  return attempt.Ended(v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                       absl::StrCat("its ", absl::FormatDuration(budget_), " ran out after ",
                                    attempt.group_count(), " work-groups without a fault"));
}

// The rough sizes may have broken something that the kernel relies on, so the faithful ones decide.
// If they take too long, the first and last work-groups do: sizes that do not fit show there.
absl::StatusOr<RaceOutcome> RaceCheck::JudgeRoughFault(const Attempt& rough,
                                                       const SizedPlan& faithful) const {
  HONE_ASSIGN_OR_RETURN(const Attempt attempt,
                        Try(faithful, Simulate::MODE_CHECK_SPREAD, 2 * budget_));
  if (attempt.has_fault() || attempt.finished()) return Judge(attempt);
  if (rough.reply.status() == v1::TRIAL_STATUS_OUT_OF_BOUNDS) {
    HONE_ASSIGN_OR_RETURN(const Attempt ends, Try(rough.sized, Simulate::MODE_CHECK_ENDS, budget_));
    if (ends.finished()) return Appeal(rough);
  }
  return attempt.Ended(
      v1::RACE_CHECK_RESULT_INCONCLUSIVE,
      absl::StrCat("it has a fault at ", SizeList(rough.sized.sizes),
                   ", which do not divide and relate as the study's sizes do; at sizes that do, "
                   "its time ran out after ",
                   attempt.group_count(), " work-groups without a fault"));
}

// Shrinking hides a loop's later rounds where the grid does not shrink too, and the edges of bands.
absl::StatusOr<RaceOutcome> RaceCheck::CheckWhatShrinkingHides(const Attempt& passed) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate_));
  const bool hides = IsBanded(parts) ? !HasFiles(study_)
                                     : ElementsPerItem(parts[0].sized.plan) >
                                           kSameLoad * ElementsPerItem(passed.sized.plan);
  for (size_t k = 0; hides && k < parts.size(); ++k) {
    HONE_ASSIGN_OR_RETURN(const Attempt attempt, Try(parts[k].sized, Simulate::MODE_CHECK_SPREAD,
                                                     budget_ / 4 / parts.size()));
    if (attempt.has_fault()) {
      return attempt.Failure("", IsBanded(parts) ? ", in one of its bands" : "");
    }
  }
  return passed.Ended(v1::RACE_CHECK_RESULT_PASSED);
}

// A fault at shrunken sizes stands, unless every work-group runs without one at the study's.
absl::StatusOr<RaceOutcome> RaceCheck::Appeal(const Attempt& failed) const {
  const std::string unshrunk = Unshrunk(study_, failed.sized);
  Attempt whole = failed;
  if (!unshrunk.empty()) {
    HONE_ASSIGN_OR_RETURN(whole, TryAll(kBudgetsToAcquit * budget_));
  }
  if (whole.finished()) return whole.Ended(v1::RACE_CHECK_RESULT_PASSED);
  HONE_ASSIGN_OR_RETURN(std::string advice, Advice(failed.sized));
  if (whole.has_fault()) return whole.Failure(advice);
  if (advice.empty()) {
    advice = absl::StrCat(
        ". That was at ", SizeList(failed.sized.sizes),
        ", and the study's sizes are too large to run whole; if the kernel is not meant for "
        "smaller ones, add the constraint `",
        unshrunk, "`");
  }
  return failed.Failure(advice);
}

// Names a constraint only after a run at sizes that meet it has passed.
absl::StatusOr<std::string> RaceCheck::Advice(const SizedPlan& failed) const {
  for (const EvenFit& fit : EvenFits(study_, candidate_, failed)) {
    HONE_ASSIGN_OR_RETURN(const Attempt attempt, Try(fit.sized, Simulate::MODE_CHECK_ALL, budget_));
    if (!attempt.finished()) continue;
    return absl::StrCat(". It has no fault at ", SizeList(fit.sized.sizes),
                        "; if the kernel is meant only for such sizes, add the constraint `",
                        fit.constraint, "`");
  }
  return "";
}

}  // namespace hone
