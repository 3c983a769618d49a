#ifndef HONE_DAEMON_STORE_RESULTS_H_
#define HONE_DAEMON_STORE_RESULTS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "daemon/store/ranges.h"
#include "daemon/store/records.h"
#include "daemon/store/winner_index.h"

namespace hone {

// Stores trials with their samples, promotions and pins. Safe from any thread.
class ResultStore {
 public:
  explicit ResultStore(Database& database) : database_(database) {}

  Changes& changes() { return database_.changes(); }
  RangeStore ranges() { return RangeStore(database_); }

  // Deletes the trials that an earlier daemon left running, and names their candidates.
  absl::StatusOr<std::vector<std::string>> DeleteUnfinishedTrials();

  // Records that the trial is about to run, and gives it its id.
  absl::Status StartTrial(const Study& study, StoredTrial& trial);
  // Stores the trials' states and the samples that they have gained, all or nothing.
  absl::Status Save(const Study& study, const std::vector<const StoredTrial*>& trials);
  absl::Status Promote(const Study& study, const v1::Promotion& promotion, Grounds grounds);
  // `trial_id` must be one of the study's trials. If it is absent, the pin is removed.
  absl::Status SetPin(const Study& study, std::optional<int64_t> trial_id);
  // Records how the study's reference has failed or, if `failure` is empty, that it has run.
  absl::Status SetReferenceFailure(const Study& study, const std::string& failure);
  // Applies `update`, which must not use the database, to the timings that clients have reported
  // for a trial. NOT_FOUND unless the trial is the study's.
  absl::Status UpdateLive(const std::string& study_key, int64_t trial_id,
                          const std::function<void(v1::LiveSamples&)>& update);

  // The first `limit` finished trials with an id above `after`, including retired ones.
  absl::StatusOr<std::vector<StoredTrial>> Trials(const std::string& study_key, Samples samples,
                                                  int64_t after = 0, int limit = -1);
  // NOT_FOUND unless `id` is one of the study's finished trials.
  absl::StatusOr<StoredTrial> Trial(const std::string& study_key, int64_t id, Samples samples);
  absl::StatusOr<v1::LiveSamples> Live(int64_t trial_id);
  // Lists the oldest first.
  absl::StatusOr<std::vector<v1::ArchivedPromotion>> Promotions(const std::string& study_key);
  absl::StatusOr<std::optional<int64_t>> Pin(const std::string& study_key);
  absl::StatusOr<std::string> ReferenceFailure(const std::string& study_key);
  // The race check's failures for the workload's strategies, in all studies that share its basis,
  // whatever their sizes, device and objective.
  absl::StatusOr<std::vector<RaceCheckFailure>> RaceCheckFailures(const Workload& workload);
  // The studies under this workload name that have a timed trial, the newest first.
  absl::StatusOr<std::vector<StoredStudy>> TimedStudies(const std::string& workload_name,
                                                        int limit);
  // All studies under this workload name, the newest first.
  absl::StatusOr<std::vector<StoredStudy>> AllStudies(const std::string& workload_name);
  // Those of them that have a pin.
  absl::StatusOr<std::vector<StoredStudy>> PinnedStudies(const std::string& workload_name);
  // NOT_FOUND if there is no such trial.
  absl::StatusOr<StoredStudy> StudyOfTrial(int64_t id);
  // Whether a search that converged or tried every candidate, here or in the fleet, has ended in a
  // promotion.
  absl::StatusOr<bool> HadCompleteSearch(const std::string& study_key);
  // The `limit` nearest studies that differ from this one only in their sizes and have had a
  // winner, the nearest first.
  absl::StatusOr<std::vector<Neighbor>> Neighbors(const Study& study, size_t limit);
  // Among the study and its siblings, the first `limit` below the position `before` that have had a
  // winner or have a pin, the newest first.
  absl::StatusOr<std::vector<Sibling>> AnsweredStudies(const Study& study, int64_t before,
                                                       int limit);

  // How many trials Save() has given this status since this object was made.
  int64_t CountReached(v1::TrialStatus status) const { return status_counts_.at(status); }

 private:
  // Runs `body` as one transaction that changes the study.
  absl::Status Change(const Study& study, const Database::TransactionBody& body);

  Database& database_;
  std::array<std::atomic<int64_t>, v1::TrialStatus_ARRAYSIZE> status_counts_{};
  std::atomic<int64_t> started_count_ = 0;
  std::mutex winners_mutex_;
  WinnerIndex winners_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RESULTS_H_
