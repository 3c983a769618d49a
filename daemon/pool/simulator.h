#ifndef HONE_DAEMON_POOL_SIMULATOR_H_
#define HONE_DAEMON_POOL_SIMULATOR_H_

#include "core/workload/language.h"
#include "core/workload/planning/miniature.h"
#include "daemon/pool/check_data.h"
#include "daemon/pool/sanitized_workers.h"

namespace hone {

// The processor time that Oclgrind has for a count.
inline constexpr absl::Duration kCountBudget = absl::Seconds(3);

// Runs a study's plans under a tool that watches them, each in a new process. The tool is Oclgrind
// in hone-counter, which never uses the device, or else compute-sanitizer, which only checks.
struct Simulator {
  bool uses_device() const { return !LanguageOf(study.workload().language).is_simulated; }
  const char* tool_name() const { return uses_device() ? "compute-sanitizer" : "Oclgrind"; }

  // Fails with UNIMPLEMENTED if the tool is not installed.
  absl::Status CheckInstalled() const;
  // Allocates the buffers through `call`, and uploads what they take from files.
  absl::Status LoadData(
      const SizedPlan& sized,
      const std::function<absl::StatusOr<worker::Reply>(const worker::Request&)>& call) const;
  // Fails with UNIMPLEMENTED if the tool cannot run the plan. See also EndsTheJob().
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
  SanitizedWorkers* sanitized_workers = nullptr;  // Needed if it uses the device.
};

// Whether a simulation was cancelled, or the machine kept it from running. Neither says anything
// about the candidate, so no verdict may follow.
inline bool EndsTheJob(const absl::Status& status) {
  return absl::IsCancelled(status) || absl::IsFailedPrecondition(status);
}

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SIMULATOR_H_
