#ifndef HONE_DAEMON_TUNING_CONTENDERS_H_
#define HONE_DAEMON_TUNING_CONTENDERS_H_

#include <set>
#include <vector>

#include "absl/time/time.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// However noisy the device is, noise does not make a trial look more than this many times slower.
inline constexpr double kMostNoiseRatio = 2;

// How many times slower than the best a trial may look through noise alone.
double NoiseRatio(TrialRecorder& recorder);

// Picks the trials that may be the best, the likeliest first, and no more than an elimination can
// time a few times each within `budget`. They are the trials within the noise of the best of their
// job, allowing for a device that was slow when they were timed. Earlier leaders are included too,
// since they may have run before the device warmed up. So is a trial with one sample that beat the
// best, since its others may have stalled.
std::vector<Trial*> PickContenders(TrialRecorder& recorder, absl::Duration budget,
                                   const std::set<const Trial*>& excluded);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_CONTENDERS_H_
