#ifndef HONE_DAEMON_POOL_RACE_CHECK_H_
#define HONE_DAEMON_POOL_RACE_CHECK_H_

#include <functional>

#include "core/workload/planning/miniature.h"
#include "daemon/tuning/device.h"

namespace hone {

// Runs a plan in the counter. UNIMPLEMENTED if Oclgrind cannot run it.
using Simulator = std::function<absl::StatusOr<worker::Reply>(
    const SizedPlan& sized, worker::Simulate::Mode mode, absl::Duration budget)>;

// Decides at which sizes one candidate runs in the counter, and what those runs prove. The only
// errors are CANCELLED, and that the candidate has no plan.
class RaceCheck {
 public:
  // The references must outlive it. `budget` is the processor time of an ordinary run.
  RaceCheck(const Study& study, const Candidate& candidate, Simulator simulator,
            absl::Duration budget)
      : study_(study), candidate_(candidate), simulator_(std::move(simulator)), budget_(budget) {}

  absl::StatusOr<RaceOutcome> Run() const;
  // True only if a run of every work-group at the study's own sizes ends without a fault.
  absl::StatusOr<bool> PassesFullRaceCheck() const;

 private:
  struct Attempt;

  absl::StatusOr<Attempt> Try(const SizedPlan& sized, worker::Simulate::Mode mode,
                              absl::Duration budget) const;
  absl::StatusOr<Attempt> TryAll(absl::Duration budget) const;
  absl::StatusOr<RaceOutcome> Judge(const Attempt& attempt) const;
  absl::StatusOr<RaceOutcome> JudgeRoughFault(const Attempt& rough,
                                              const SizedPlan& faithful) const;
  absl::StatusOr<RaceOutcome> CheckWhatShrinkingHides(const Attempt& passed) const;
  absl::StatusOr<RaceOutcome> Appeal(const Attempt& failed) const;
  absl::StatusOr<std::string> Advice(const SizedPlan& failed) const;

  const Study& study_;
  const Candidate& candidate_;
  const Simulator simulator_;
  const absl::Duration budget_;
};

// An outcome without a fault, of a check that did not pass.
RaceOutcome Unchecked(v1::RaceCheckResult result, absl::string_view reason);

// Whether a run in the counter was cancelled, or the machine kept it from running. Neither says
// anything of the candidate, so no verdict may follow.
inline bool EndsTheJob(const absl::Status& status) {
  return absl::IsCancelled(status) || absl::IsFailedPrecondition(status);
}

}  // namespace hone

#endif  // HONE_DAEMON_POOL_RACE_CHECK_H_
