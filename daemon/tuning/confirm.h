#ifndef HONE_DAEMON_TUNING_CONFIRM_H_
#define HONE_DAEMON_TUNING_CONFIRM_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/options.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// A race takes at most about this many samples for each contender that enters it.
inline constexpr int kRaceSamplesPerContender = 100;

// Chooses the winner among the recorder's trials, once no build is running.
//
// Those near the best race for a few places. The finalists are then timed with the incumbent and
// the default candidate in shuffled rounds, as many as the clock allows. Those rounds alone decide,
// so the luck that got a candidate there counts for nothing. `incumbent` is the last winner. If it
// is null, `favorite` wins a tie, or failing that the default candidate. A winner that then fails
// its verification gives way to the next.
absl::StatusOr<v1::Promotion> Confirm(TrialRecorder& recorder, Trial* incumbent, Trial* favorite,
                                      const JobOptions& options);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CONFIRM_H_
