// From raw samples to the figures that the protocol reports.

#ifndef HONE_DAEMON_TUNING_PROFILE_H_
#define HONE_DAEMON_TUNING_PROFILE_H_

#include <optional>

#include "absl/time/time.h"
#include "core/stats/summary.h"
#include "core/workload/study.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// A study's useful work, where its manifest says.
struct Cost {
  std::optional<double> flops;
  std::optional<double> bytes;
};

v1::PerformanceProfile ProfileOf(const stats::Summary& summary, const Cost& cost);

// The median score of the samples that make the trial's profile: those of its latest final rounds,
// or else all that are usable. Absent if it failed or has none. Samples before `first` are left
// out.
std::optional<absl::Duration> MedianOf(const v1::Trial& trial, int first = 0);

// Sets the trial's profile from those samples, if there are any.
void AddProfile(const Study& study, v1::Trial& trial);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_PROFILE_H_
