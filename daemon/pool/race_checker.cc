#include "daemon/pool/race_checker.h"

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/data/element.h"
#include "core/workload/planning/even_fit.h"
#include "core/workload/planning/resizer.h"

namespace hone {
namespace {

using worker::Simulate;

// Work-items whose shares of the data differ by less than this factor are taken to run the same
// code.
constexpr double kSameLoad = 1.5;
// A run at full size gives up early unless it can finish, so it may have a larger budget.
constexpr int kBudgetsForFullSize = 4;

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

// Returns a constraint that rules out the shrunken sizes, or "" if nothing was shrunk.
std::string FullSizeConstraint(const Study& study, const SizedPlan& small) {
  std::vector<std::string> terms;
  for (const auto& [name, size] : study.sizes()) {
    if (small.sizes.at(name) != size) terms.push_back(absl::StrCat(name, " >= ", size));
  }
  if (small.device.compute_units() != study.device().compute_units()) {
    terms.push_back(absl::StrCat("device.compute_units >= ", study.device().compute_units()));
  }
  return absl::StrJoin(terms, " and ");
}

// Returns an outcome with this result, and no failing status.
RaceOutcome OutcomeOf(v1::RaceCheckResult result, absl::string_view reason) {
  RaceOutcome outcome;
  outcome.check.set_result(result);
  outcome.check.set_reason(std::string(reason));
  return outcome;
}

}  // namespace

// One run in the simulator.
struct RaceChecker::Attempt {
  SizedPlan sized;
  absl::Status obstacle;  // Why the plan did not run.
  worker::Reply reply;
  const char* tool_name = "";

  bool finished() const { return reply.simulated().finished(); }
  bool has_fault() const {
    return reply.status() == v1::TRIAL_STATUS_DATA_RACE ||
           reply.status() == v1::TRIAL_STATUS_OUT_OF_BOUNDS;
  }
  int64_t group_count() const { return reply.simulated().stats().workgroups_executed(); }

  RaceOutcome Ended(v1::RaceCheckResult result, absl::string_view reason = "") const {
    RaceOutcome outcome = OutcomeOf(result, reason);
    outcome.check.mutable_sizes()->insert(sized.sizes.begin(), sized.sizes.end());
    outcome.check.set_workgroup_count(group_count());
    return outcome;
  }

  // The first line is often all that is shown, so the advice goes on that line.
  RaceOutcome Failure(const std::string& advice, const char* part = "") const {
    const std::string sizes = sized.sizes.empty() ? "" : ", at " + SizeList(sized.sizes);
    RaceOutcome outcome = Ended(v1::RACE_CHECK_RESULT_FAILED);
    outcome.status = reply.status();
    outcome.detail = absl::StrCat(reply.detail(), advice, "\nThe race check found this in ",
                                  tool_name, part, sizes, ".");
    return outcome;
  }
};

absl::StatusOr<RaceChecker::Attempt> RaceChecker::Try(const SizedPlan& sized, Simulate::Mode mode,
                                                      absl::Duration budget) const {
  const absl::StatusOr<worker::Reply> reply = simulator_.Run(sized, mode, budget);
  if (EndsTheJob(reply.status())) return reply.status();
  return Attempt{sized, reply.status(), reply.value_or(worker::Reply()), simulator_.tool_name()};
}

// Simulates the undivided run, and then each size of band. Returns the first attempt that does not
// finish, or else the last.
absl::StatusOr<RaceChecker::Attempt> RaceChecker::TryAtFullSize(absl::Duration budget) const {
  HONE_ASSIGN_OR_RETURN(const SizedPlan full, AtStudySizes(study_, candidate_));
  HONE_ASSIGN_OR_RETURN(Attempt attempt, Try(full, Simulate::MODE_CHECK_ALL, budget));
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate_));
  if (!IsBanded(parts) || study_.has_files()) return attempt;
  for (size_t k = 0; k < parts.size() && attempt.finished(); ++k) {
    HONE_ASSIGN_OR_RETURN(attempt, Try(parts[k].sized, Simulate::MODE_CHECK_ALL, budget));
  }
  return attempt;
}

absl::StatusOr<bool> RaceChecker::PassesFullRaceCheck() const {
  if (!simulator_.CheckInstalled().ok()) return false;
  HONE_ASSIGN_OR_RETURN(const Attempt attempt, TryAtFullSize(budget_));
  return attempt.finished();
}

absl::StatusOr<RaceOutcome> RaceChecker::Run() const {
  if (!simulator_.settings.checks_races) {
    return OutcomeOf(v1::RACE_CHECK_RESULT_SKIPPED, "it is turned off, by honed --race-check");
  }
  if (const absl::Status installed = simulator_.CheckInstalled(); !installed.ok()) {
    return OutcomeOf(v1::RACE_CHECK_RESULT_SKIPPED, installed.message());
  }
  HONE_ASSIGN_OR_RETURN(
      const Miniatures small,
      Shrink(study_, candidate_, simulator_.uses_device() ? kGpuToolsWork : kInterpretersWork));
  HONE_ASSIGN_OR_RETURN(const Attempt attempt, Try(small.rough.value_or(small.faithful),
                                                   Simulate::MODE_CHECK_SPREAD, budget_));
  // Only an interpreter can run a few work-groups of the faithful sizes.
  if (small.rough && attempt.has_fault() && !simulator_.uses_device())
    return RecheckRoughFault(attempt, small.faithful);
  return Conclude(attempt);
}

absl::StatusOr<RaceOutcome> RaceChecker::Conclude(const Attempt& attempt) const {
  if (!attempt.obstacle.ok()) {
    // If hone-counter did not start or crashed, the check is skipped, so that it is tried again.
    return OutcomeOf(absl::IsUnimplemented(attempt.obstacle) ? v1::RACE_CHECK_RESULT_INCONCLUSIVE
                                                             : v1::RACE_CHECK_RESULT_SKIPPED,
                     attempt.obstacle.message());
  }
  if (attempt.has_fault()) return RecheckAtFullSize(attempt);
  if (attempt.finished()) return CheckWhatShrinkingHides(attempt);
  return attempt.Ended(v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                       absl::StrCat("its ", absl::FormatDuration(budget_), " ran out after ",
                                    attempt.group_count(), " work-groups without a fault"));
}

// The rough sizes may have broken something that the kernel relies on, so the faithful sizes
// decide. If those take too long, the first and last work-groups decide, since that is where
// unsuitable sizes would go out of bounds.
absl::StatusOr<RaceOutcome> RaceChecker::RecheckRoughFault(const Attempt& rough,
                                                           const SizedPlan& faithful) const {
  HONE_ASSIGN_OR_RETURN(const Attempt attempt,
                        Try(faithful, Simulate::MODE_CHECK_SPREAD, 2 * budget_));
  if (attempt.has_fault() || attempt.finished()) return Conclude(attempt);
  if (rough.reply.status() == v1::TRIAL_STATUS_OUT_OF_BOUNDS) {
    HONE_ASSIGN_OR_RETURN(const Attempt ends, Try(rough.sized, Simulate::MODE_CHECK_ENDS, budget_));
    if (ends.finished()) return RecheckAtFullSize(rough);
  }
  return attempt.Ended(
      v1::RACE_CHECK_RESULT_INCONCLUSIVE,
      absl::StrCat("it has a fault at ", SizeList(rough.sized.sizes),
                   ", which do not divide and relate as the study's sizes do; at sizes that do, "
                   "its time ran out after ",
                   attempt.group_count(), " work-groups without a fault"));
}

// Shrinking hides a loop's later rounds where the grid does not shrink too, and the edges of bands.
absl::StatusOr<RaceOutcome> RaceChecker::CheckWhatShrinkingHides(const Attempt& passed) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate_));
  const bool hides = IsBanded(parts) ? !study_.has_files()
                                     : ElementsPerItem(parts[0].sized.plan) >
                                           kSameLoad * ElementsPerItem(passed.sized.plan);
  for (size_t k = 0; hides && k < parts.size(); ++k) {
    // A tool on the device reports nothing of a launch that does not end.
    if (simulator_.uses_device() && WorkOf(study_, parts[k].sized) > kGpuToolsWork) continue;
    HONE_ASSIGN_OR_RETURN(const Attempt attempt, Try(parts[k].sized, Simulate::MODE_CHECK_SPREAD,
                                                     budget_ / 4 / parts.size()));
    if (attempt.has_fault()) {
      return attempt.Failure("", IsBanded(parts) ? ", in one of its bands" : "");
    }
  }
  return passed.Ended(v1::RACE_CHECK_RESULT_PASSED);
}

// A fault at shrunken sizes counts, unless every work-group runs without one at the study's sizes.
absl::StatusOr<RaceOutcome> RaceChecker::RecheckAtFullSize(const Attempt& failed) const {
  const std::string constraint = FullSizeConstraint(study_, failed.sized);
  Attempt whole = failed;
  if (!constraint.empty()) {
    HONE_ASSIGN_OR_RETURN(whole, TryAtFullSize(kBudgetsForFullSize * budget_));
  }
  if (whole.finished()) return whole.Ended(v1::RACE_CHECK_RESULT_PASSED);
  HONE_ASSIGN_OR_RETURN(std::string advice, Advice(failed.sized));
  if (whole.has_fault()) return whole.Failure(advice);
  if (advice.empty()) {
    advice = absl::StrCat(
        ". That was at ", SizeList(failed.sized.sizes),
        ", and the study's sizes are too large to run whole; if the kernel is not meant for "
        "smaller ones, add the constraint `",
        constraint, "`");
  }
  return failed.Failure(advice);
}

// Suggests a constraint, but only after a run at sizes that meet it has passed.
absl::StatusOr<std::string> RaceChecker::Advice(const SizedPlan& failed) const {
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
