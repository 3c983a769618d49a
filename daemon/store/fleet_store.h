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

// A trial's status or a promotion that the fleet has not been told of.
struct Unsent {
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

// Whether it is another node's failure that FleetStore::AddFailures() has stored.
bool IsRemoteFailure(const StoredTrial& stored);

// What a node of a fleet needs of the database beyond a single machine's needs. Its outbox is no
// copy, but the stored trials and promotions that lack a mark. Safe from any thread.
class FleetStore {
 public:
  explicit FleetStore(Database& database) : database_(database) {}

  // Names the stream that results go to. If they went to another before, all are unsent again.
  absl::Status SetStream(const std::string& stream);
  // The oldest first. A promotion comes after every trial that had ended before it.
  absl::StatusOr<std::vector<Unsent>> ListUnsent(int limit);
  absl::StatusOr<int64_t> CountUnsent();
  // A trial whose status has changed since it was listed stays unsent.
  absl::Status MarkSent(const std::vector<Unsent>& sent);

  // Stores other nodes' failures as ended trials, but for candidates that have a trial here.
  absl::Status AddFailures(const Study& study, std::vector<StoredTrial> failures);
  // Deletes the study's hearsay that `is_retracted`, which must not use the database.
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
