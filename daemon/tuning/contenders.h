#ifndef HONE_DAEMON_TUNING_CONTENDERS_H_
#define HONE_DAEMON_TUNING_CONTENDERS_H_

#include <set>
#include <vector>

#include "absl/time/time.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// However noisy the device, a trial this many times slower than the best is no contender.
inline constexpr double kWidestBand = 2;

// How many times slower than the best a trial may look through noise alone.
double NoiseBand(TrialRecorder& recorder);

// The trials that may be the fastest, the likeliest first, and no more than a race of `budget` can
// time a few times each: those within the noise of the best of their job, allowing for a device
// that was slow when they were timed, and the earlier leaders, which may have met it before it
// warmed up.
std::vector<Trial*> PickContenders(TrialRecorder& recorder, absl::Duration budget,
                                   const std::set<const Trial*>& excluded);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CONTENDERS_H_
