#ifndef HONE_DAEMON_TUNING_SCREEN_H_
#define HONE_DAEMON_TUNING_SCREEN_H_

#include <map>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/tuning/options.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// The search phase: keeps the builders fed from `searcher`, and checks and briefly times each
// candidate as its build ends. The default candidate goes first, unless it is left to the searcher.
// Loads the inputs on the way.
absl::StatusOr<v1::StopReason> Screen(TrialRecorder& recorder, std::unique_ptr<Searcher> searcher,
                                      const JobOptions& options, bool default_first = true);

// Checks and briefly times those of `candidates` that have no trial. Each comes with the status
// that it is said to have. Loads the inputs on the way.
absl::Status ScreenGiven(TrialRecorder& recorder,
                         const std::map<Candidate, std::optional<v1::TrialStatus>>& candidates);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_SCREEN_H_
