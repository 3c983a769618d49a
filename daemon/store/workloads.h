#ifndef HONE_DAEMON_STORE_WORKLOADS_H_
#define HONE_DAEMON_STORE_WORKLOADS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/workload.h"
#include "daemon/store/database.h"
#include "hone/v1/service.pb.h"

namespace hone {

// Stores the registered workloads and their files. Safe from any thread.
class WorkloadStore {
 public:
  explicit WorkloadStore(Database& database) : database_(database) {}

  // Stores the workload if it is new, and makes it its name's latest registration.
  absl::Status Register(const v1::Workload& workload, const Bundle& bundle);
  // Stores the workload if it is new, to be found by its id. What its name refers to does not
  // change.
  absl::Status Add(const v1::Workload& workload, const Bundle& bundle);

  // Deletes all registrations of the name, with their files, results and ended jobs, and leaves no
  // trace of them in the file. Results that apply to `built_in`, which may be null, stay. NOT_FOUND
  // if there is nothing to delete; with `unless_pinned`, FAILED_PRECONDITION if there is a pin.
  absl::Status Forget(const std::string& name, const std::shared_ptr<const Workload>& built_in,
                      bool unless_pinned);

  // The id of the workload with this id, or else of this name's latest registration.
  absl::StatusOr<std::optional<std::string>> Resolve(const std::string& name_or_id);
  // DATA_LOSS if one of the workload's files is damaged. Registering the workload again then stores
  // that file anew.
  absl::StatusOr<Bundle> Load(const std::string& id);
  // Loads and parses the workload.
  absl::StatusOr<std::shared_ptr<Workload>> Read(const std::string& id);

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
