// The one scale on which a job ranks samples, whatever the objective.
//
// A sample's score is its time. Its energy, if it has one, counts as the time in which a device of
// kNominalWatts uses that much, so that the search, the race and the final need only one kind of
// number. They compare scores by their ratios, which the choice of that power does not change.

#ifndef HONE_DAEMON_TUNING_SCORE_H_
#define HONE_DAEMON_TUNING_SCORE_H_

#include <optional>

#include "absl/time/time.h"
#include "core/base/durations.h"
#include "hone/v1/statistics.pb.h"

namespace hone {

inline constexpr double kNominalWatts = 100;

// One that is not positive is the clock's or the counter's fault, and counts towards nothing.
inline absl::Duration ScoreOf(absl::Duration time, std::optional<double> joules) {
  return joules && time > absl::ZeroDuration() ? absl::Seconds(*joules / kNominalWatts) : time;
}

inline absl::Duration ScoreOf(const v1::Sample& sample) {
  return ScoreOf(FromProto(sample.time()),
                 sample.has_joules() ? std::optional(sample.joules()) : std::nullopt);
}

inline double JoulesOf(absl::Duration score) {
  return absl::ToDoubleSeconds(score) * kNominalWatts;
}

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_SCORE_H_
