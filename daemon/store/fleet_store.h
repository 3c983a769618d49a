#ifndef HONE_DAEMON_STORE_FLEET_STORE_H_
#define HONE_DAEMON_STORE_FLEET_STORE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "daemon/store/records.h"

namespace hone {

// A trial's status, or a promotion, that has not been sent to the fleet yet.
struct UnsentReport {
  struct Promotion {
    int64_t row = 0;
    int64_t order = 0;
    std::string workload_id;
    Grounds grounds = Grounds::kBoundedSearch;
  };

  StoredStudy study;
  StoredTrial trial;  // Without samples.
  std::optional<Promotion> promotion;
};

// Whether the trial is another node's failure, which FleetStore::AddFailures() has stored.
bool IsRemoteFailure(const StoredTrial& stored);

// The part of the store that only a node of a fleet needs. There is no separate outbox: the unsent
// reports are the stored trials and promotions that are not marked as sent. Safe from any thread.
class FleetStore {
 public:
  explicit FleetStore(Database& database) : database_(database) {}

  // Names the stream that results go to. If they went to another stream before, all become unsent
  // again.
  absl::Status SetStream(const std::string& stream);
  // Lists the oldest first. A promotion comes after every trial that had ended before it.
  absl::StatusOr<std::vector<UnsentReport>> ListUnsent(int limit);
  absl::StatusOr<int64_t> CountUnsent();
  // A trial whose status has changed since it was listed stays unsent.
  absl::Status MarkSent(const std::vector<UnsentReport>& sent);

  // Stores other nodes' failures as ended trials, except for candidates that have a trial here.
  absl::Status AddFailures(const Study& study, std::vector<StoredTrial> failures);
  // Deletes those of the other nodes' failures for which `is_retracted` is true. That function must
  // not use the database.
  absl::Status RemoveFailures(const Study& study,
                              const std::function<bool(const StoredTrial&)>& is_retracted);

  absl::StatusOr<std::optional<StoredStudy>> FindStudy(const std::string& study_key);
  // The candidate's ended trial, with its samples.
  absl::StatusOr<std::optional<StoredTrial>> FindTrial(const std::string& study_key,
                                                       const std::string& strategy_key,
                                                       const Params& params);

 private:
  Database& database_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_FLEET_STORE_H_
