#ifndef HONE_DAEMON_STORE_WORKLOADS_H_
#define HONE_DAEMON_STORE_WORKLOADS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "daemon/workload/files.h"
#include "hone/v1/service.pb.h"

namespace hone {

// The registered workloads and their files. Safe from any thread.
class WorkloadStore {
 public:
  explicit WorkloadStore(Database& database) : database_(database) {}

  // Stores the workload if it is new, and makes it its name's latest registration.
  absl::Status Register(const v1::Workload& workload, const Bundle& bundle);
  // Stores the workload if it is new, to be found by its id. Its name means what it did before.
  absl::Status Add(const v1::Workload& workload, const Bundle& bundle);

  // Deletes all registrations of the name. NOT_FOUND if it has none.
  absl::Status Forget(const std::string& name);

  // The id of the workload with this id, or else of this name's latest registration.
  absl::StatusOr<std::optional<std::string>> Resolve(const std::string& name_or_id);
  // Requires a registered id.
  absl::StatusOr<Bundle> Load(const std::string& id);

  // The latest registration of each of the first `limit` names that sort after `after`.
  absl::StatusOr<std::vector<v1::Workload>> List(const std::string& after, int limit);
  // All stored versions of a name, the latest registration first.
  absl::StatusOr<std::vector<v1::Workload>> Versions(const std::string& name);
  // The names that have a registration or a study, in order.
  absl::StatusOr<std::vector<std::string>> Names();

 private:
  Database& database_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_WORKLOADS_H_
