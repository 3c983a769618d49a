// The records that the store gives and takes.

#ifndef HONE_DAEMON_STORE_RECORDS_H_
#define HONE_DAEMON_STORE_RECORDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/objective/objective.h"
#include "core/workload/study.h"
#include "hone/v1/archive.pb.h"

namespace hone {

struct StoredStudy {
  std::string key;
  std::string workload_name;
  std::string basis;
  Sizes sizes;
  v1::Device device;
  v1::CacheMode cache_mode = v1::CACHE_MODE_COLD;
  v1::Objective objective = kDefaultObjective;

  static StoredStudy Of(const Study& study) {
    return {study.key(),    study.workload().name, study.workload().basis, study.sizes(),
            study.device(), study.cache_mode(),    study.objective()};
  }
};

// A study that differs from another only in its sizes.
struct Sibling {
  int64_t position = 0;  // A newer study has a higher one.
  std::string key;
  Sizes sizes;
};

struct StoredTrial {
  v1::Trial trial;  // Its profile is not set, since that follows from the samples.
  std::string strategy_key;
  absl::Duration timeout;              // The timeout that it ran under.
  std::optional<double> median_score;  // Absent unless it passed and has a usable sample.
  std::vector<double> fingerprint;     // Some of the values of a wrong output.
  // The status that another node has reported for the candidate. It is used only when the trial is
  // first stored.
  std::optional<v1::TrialStatus> fleet_status;
  std::optional<v1::Vote> vote;  // Set for a wrong output in a study without a reference.

  void SetCandidate(const std::string& strategy, const Params& values) {
    trial.set_strategy(strategy);
    trial.mutable_params()->insert(values.begin(), values.end());
  }
  Params params() const { return {trial.params().begin(), trial.params().end()}; }
  bool passed() const { return trial.status() == v1::TRIAL_STATUS_OK; }
};

// A trial that failed the race check, and the sizes of its study.
struct RaceCheckFailure {
  StoredTrial stored;
  Sizes study_sizes;
};

// The kind of search that led to a promotion. The numbers are stored, so they must not change.
enum class Grounds : uint8_t {
  kBoundedSearch = 0,   // It reached the bounds that it was given.
  kOngoingSearch = 1,   // It goes on in the background.
  kCompleteSearch = 2,  // It converged, or tried every candidate.
  kForeignSearch = 3,   // Other nodes of a fleet made it.
};

enum class Samples : uint8_t { kWith, kWithout };

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RECORDS_H_
