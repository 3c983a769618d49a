// Turns raw samples into the figures that the protocol reports.

#ifndef HONE_DAEMON_TUNING_PROFILE_H_
#define HONE_DAEMON_TUNING_PROFILE_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "core/workload/study.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// The useful work of one run, as far as the manifest states it.
struct Cost {
  std::optional<double> flops;
  std::optional<double> bytes;
};

// Requires at least one time.
v1::PerformanceProfile ProfileOf(const std::vector<absl::Duration>& times, const Cost& cost);

// The median score of the samples that make the trial's profile: those of its latest final, or else
// all that are usable. Samples before the position `first` are left out. Absent if the trial failed
// or has no such samples.
std::optional<double> MedianScore(const Study& study, const v1::Trial& trial, int first = 0);

// Sets the trial's profile from the same samples, if there are any.
void AddProfile(const Study& study, v1::Trial& trial);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_PROFILE_H_
