#ifndef HONE_DAEMON_POOL_COUNTER_H_
#define HONE_DAEMON_POOL_COUNTER_H_

#include <cstdint>
#include <stop_token>

#include "core/workload/planning/miniature.h"
#include "daemon/pool/check_data.h"
#include "daemon/pool/race_check.h"
#include "daemon/pool/worker.h"
#include "daemon/tuning/device.h"

namespace hone {

// The processor time that Oclgrind has for a count, and for a race check.
inline constexpr absl::Duration kCountBudget = absl::Seconds(3);
inline constexpr absl::Duration kRaceCheckBudget = absl::Seconds(2);

// Runs a study's candidates in hone-counter, a fresh process each time, which never uses the
// device. Apart from CANCELLED once `stop` is requested, nothing that befalls it is an error of the
// job's.
class Counter {
 public:
  // The references must outlive it. `seed` gives the generated inputs.
  Counter(const WorkerSettings& settings, const Study& study, CheckData& data, uint64_t seed,
          std::stop_token stop)
      : settings_(settings), study_(study), data_(data), seed_(seed), stop_(std::move(stop)) {}

  // UNIMPLEMENTED, with the reason, if the counter is absent or cannot run the plan.
  absl::StatusOr<v1::ExecutionStats> Count(const SizedPlan& sized,
                                           absl::Duration budget = kCountBudget) const;

  // The same for a whole run of a candidate. Bands of one size are counted once.
  absl::StatusOr<v1::ExecutionStats> CountInBands(const Candidate& candidate) const;

  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate,
                                         absl::Duration budget = kRaceCheckBudget) const;

  // True only if a run of every work-group at the study's own sizes ends without a fault.
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& candidate,
                                           absl::Duration budget = kRaceCheckBudget) const;

 private:
  absl::Status Installed() const;
  absl::StatusOr<worker::Reply> Run(const SizedPlan& sized, worker::Simulate::Mode mode,
                                    absl::Duration budget) const;
  absl::StatusOr<worker::Reply> RunIn(Worker& process, const SizedPlan& sized,
                                      worker::Simulate::Mode mode, absl::Duration budget) const;
  RaceCheck CheckOf(const Candidate& candidate, absl::Duration budget) const;

  const WorkerSettings& settings_;
  const Study& study_;
  CheckData& data_;
  const uint64_t seed_;
  const std::stop_token stop_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_COUNTER_H_
