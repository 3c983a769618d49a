#ifndef HONE_DAEMON_TUNING_SCREEN_H_
#define HONE_DAEMON_TUNING_SCREEN_H_

#include <map>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Runs the search phase. It loads the inputs, keeps the builders supplied from `searcher`, and
// checks and briefly times each candidate as its build ends. With `default_first`, the default
// candidate goes before the searcher's proposals.
absl::StatusOr<v1::StopReason> Screen(TrialRecorder& recorder, std::unique_ptr<Searcher> searcher,
                                      bool default_first = true);

// Loads the inputs, and then checks and briefly times those of `candidates` that have no trial.
// Each comes with the status that a fleet has reported for it, if any.
absl::Status ScreenGiven(TrialRecorder& recorder,
                         const std::map<Candidate, std::optional<v1::TrialStatus>>& candidates);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_SCREEN_H_
