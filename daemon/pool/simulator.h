#ifndef HONE_DAEMON_POOL_SIMULATOR_H_
#define HONE_DAEMON_POOL_SIMULATOR_H_

#include "core/workload/planning/miniature.h"
#include "daemon/pool/check_data.h"
#include "daemon/pool/worker.h"

namespace hone {

// The processor time that Oclgrind has for a count.
inline constexpr absl::Duration kCountBudget = absl::Seconds(3);

// Runs a study's plans in Oclgrind, each in a new hone-counter process, and never uses the device.
struct Simulator {
  // Fails with UNIMPLEMENTED if hone-counter is not installed.
  absl::Status CheckInstalled() const;
  // Fails with UNIMPLEMENTED if Oclgrind cannot run the plan. See also EndsTheJob().
  absl::StatusOr<worker::Reply> Run(const SizedPlan& sized, worker::Simulate::Mode mode,
                                    absl::Duration budget) const;

  // Counts what a plan executes. Fails with UNIMPLEMENTED, and the reason, if that is not possible.
  absl::StatusOr<v1::ExecutionStats> Count(const SizedPlan& sized,
                                           absl::Duration budget = kCountBudget) const;
  // The same for a whole run of a candidate. Bands of one size are simulated once.
  absl::StatusOr<v1::ExecutionStats> CountInBands(const Candidate& candidate) const;

  const WorkerSettings& settings;
  const Study& study;
  CheckData& data;
  uint64_t seed;  // Of the generated inputs.
  std::stop_token stop;
};

// Whether a simulation was cancelled, or the machine kept it from running. Neither says anything
// about the candidate, so no verdict may follow.
inline bool EndsTheJob(const absl::Status& status) {
  return absl::IsCancelled(status) || absl::IsFailedPrecondition(status);
}

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SIMULATOR_H_
