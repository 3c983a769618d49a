#ifndef HONE_DAEMON_SERVICE_CATALOG_H_
#define HONE_DAEMON_SERVICE_CATALOG_H_

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/study.h"
#include "daemon/service/lru_cache.h"
#include "daemon/store/workloads.h"

namespace hone {

// Finds workloads, built-in or registered, and makes their studies. Keeps the recent ones ready.
// Safe from any thread.
class Catalog {
 public:
  // Each folder in `built_in_folder` is a built-in workload.
  Catalog(WorkloadStore& store, const std::filesystem::path& built_in_folder);

  // With `keep_name`, the workload gets its name only if that means nothing yet.
  absl::StatusOr<v1::Workload> Register(Bundle bundle, bool keep_name);
  // Registers the version of the study's workload in which the candidate that `text` describes is
  // the reference. See hone.v1.TuneRequest.
  absl::StatusOr<v1::Workload> NameReference(const Study& study, const std::string& text);
  // As WorkloadStore::Forget().
  absl::Status Forget(const std::string& name, bool unless_pinned);
  // Whether a built-in workload's name means this one, which is not a plain copy, instead.
  bool HidesBuiltIn(const Workload& workload) const;

  // A registration takes the place of a built-in workload of the same name.
  absl::StatusOr<std::shared_ptr<const Workload>> Find(const std::string& name_or_id);
  absl::StatusOr<std::shared_ptr<const Study>> FindStudy(const v1::StudySelector& selector,
                                                         const v1::Device& device);

  // The first `limit` workloads whose names sort after `after`.
  absl::StatusOr<std::vector<v1::Workload>> List(const std::string& after, int limit);

  std::vector<std::shared_ptr<const Workload>> BuiltIn() const;
  // The registered workloads that have been found since the last call.
  std::set<std::string> TakeUsedIds();

 private:
  absl::Status Unknown(const std::string& name);
  // Keeps a stored workload in memory, without its data.
  std::shared_ptr<const Workload> Keep(std::shared_ptr<Workload> workload);

  WorkloadStore& store_;
  std::map<std::string, std::shared_ptr<const Workload>> built_in_;
  LruCache<Workload> workloads_{32 << 20};
  LruCache<Study> studies_{16 << 20};
  std::mutex mutex_;
  std::set<std::string> used_ids_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_CATALOG_H_
