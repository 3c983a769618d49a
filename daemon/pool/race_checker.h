#ifndef HONE_DAEMON_POOL_RACE_CHECKER_H_
#define HONE_DAEMON_POOL_RACE_CHECKER_H_

#include "daemon/pool/simulator.h"
#include "daemon/tuning/job_device.h"

namespace hone {

// The time that the tool has for an ordinary run of a race check.
inline constexpr absl::Duration kRaceCheckBudget = absl::Seconds(2);

// Decides at which sizes to simulate one candidate, and what those runs prove. Its calls fail only
// if the candidate has no plan, or with an error that EndsTheJob().
class RaceChecker {
 public:
  // `candidate` must outlive this object.
  RaceChecker(Simulator simulator, const Candidate& candidate,
              absl::Duration budget = kRaceCheckBudget)
      : simulator_(std::move(simulator)), candidate_(candidate), budget_(budget) {}

  absl::StatusOr<RaceOutcome> Run() const;
  // True only if a run of every work-group at the study's own sizes ends without a fault.
  absl::StatusOr<bool> PassesFullRaceCheck() const;

 private:
  struct Attempt;

  absl::StatusOr<Attempt> Try(const SizedPlan& sized, worker::Simulate::Mode mode,
                              absl::Duration budget) const;
  absl::StatusOr<Attempt> TryAtFullSize(absl::Duration budget) const;
  absl::StatusOr<RaceOutcome> Conclude(const Attempt& attempt) const;
  absl::StatusOr<RaceOutcome> RecheckRoughFault(const Attempt& rough,
                                                const SizedPlan& faithful) const;
  absl::StatusOr<RaceOutcome> CheckWhatShrinkingHides(const Attempt& passed) const;
  absl::StatusOr<RaceOutcome> RecheckAtFullSize(const Attempt& failed) const;
  absl::StatusOr<std::string> Advice(const SizedPlan& failed) const;

  const Simulator simulator_;
  const Study& study_ = simulator_.study;
  const Candidate& candidate_;
  const absl::Duration budget_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_RACE_CHECKER_H_
