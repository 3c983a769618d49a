#ifndef HONE_CORE_OBJECTIVE_OBJECTIVE_H_
#define HONE_CORE_OBJECTIVE_OBJECTIVE_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/time/time.h"
#include "hone/v1/statistics.pb.h"
#include "hone/v1/study.pb.h"

namespace hone {

// The objective of a study whose request names none.
inline constexpr v1::Objective kDefaultObjective = v1::OBJECTIVE_TIME;

// What a worker can measure.
enum class Quantity : uint8_t {
  kDeviceTime,  // The device's time for the launches.
  kHostTime,    // The wall time of a run whose data starts and ends in the host's memory.
  kEnergy,      // The mean joules and device time of a run, over many runs in a row.
};

struct Measurement {
  Quantity quantity = Quantity::kDeviceTime;
  // Whether a study may ask for the device's caches to be flushed before each sample.
  bool may_flush_caches = false;
  // Whether plans run in bands, so that the data need not fit on the device at once.
  bool uses_bands = false;
};

// How long a sample takes beyond one run of the candidate.
struct SamplingTime {
  // Roughly the least that a sample takes, however fast the candidate is.
  absl::Duration least;
  // A sample takes at most this much longer than one run, plus the time of this many more runs.
  absl::Duration most_extra;
  int most_extra_runs = 0;
};

struct ObjectiveWords {
  const char* name = "";  // As in `--objective NAME`.
  // Follows the name of a study, as in "sgemm on H100, for energy". Empty for the default.
  const char* study_suffix = "";
  const char* score_name = "";  // As the T4 format calls the score.
};

// An objective: what the best candidate of a study has the least of, and how that is measured.
//
// To add one, give it a value in hone.v1.Objective and an implementation in objective.cc. If it
// needs a new Quantity, also have the worker measure that. No other code asks which objective a
// study has. Implementations have no state, so they are safe from any thread, and none can fail.
class ObjectiveRules {
 public:
  virtual ~ObjectiveRules() = default;

  // What the device is to measure for each sample.
  virtual Measurement Measure() const = 0;

  // The number that ranks a sample; lower is better. Scores are compared only by their ratios.
  // They are also stored and sent to other nodes, so an objective's unit must never change. A
  // score that is not positive marks a faulty reading, which counts towards nothing.
  virtual double Score(const v1::Sample& sample) const = 0;

  virtual SamplingTime SampleCost() const { return {}; }

  // Whether the run that checks a candidate's output measures the same thing as a sample does.
  virtual bool CheckIsSample() const { return false; }

  // Whether a sample works the host's cores even on a GPU, so that builds must pause for it.
  virtual bool NeedsHostCores() const { return false; }

  virtual ObjectiveWords Describe() const = 0;
};

// Gives the default objective's rules for OBJECTIVE_UNSPECIFIED, and for a value from a later
// release. The result is never destroyed.
const ObjectiveRules& RulesOf(v1::Objective objective);

// Every objective, by its ObjectiveWords::name.
std::map<std::string, v1::Objective> ObjectivesByName();

}  // namespace hone

#endif  // HONE_CORE_OBJECTIVE_OBJECTIVE_H_
