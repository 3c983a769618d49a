#ifndef HONE_DAEMON_SERVICE_CATALOG_H_
#define HONE_DAEMON_SERVICE_CATALOG_H_

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/workload/study.h"
#include "daemon/service/device_list.h"
#include "daemon/service/lru_cache.h"
#include "daemon/store/workloads.h"

namespace hone {

// Finds the workloads, built-in or registered, and the studies that requests name. It caches those
// that were used lately. Safe from any thread.
class Catalog {
 public:
  // The references must outlive this object. Each folder in `built_in_folder` is a workload.
  Catalog(WorkloadStore& store, DeviceList& devices, const std::filesystem::path& built_in_folder);

  // With `keep_name`, a name that already means a workload goes on meaning that workload.
  absl::StatusOr<v1::Workload> Register(Bundle bundle, bool keep_name);
  // Registers a version of the study's workload whose reference is the candidate that `text`
  // describes, as in hone.v1.TuneRequest.
  absl::StatusOr<v1::Workload> NameReference(const Study& study, const std::string& text);
  // Registers a version of a workload whose only dataset is `constants`, as in
  // hone.v1.RegisterWorkloadRequest.
  absl::StatusOr<v1::Workload> RegisterConstants(const v1::StudySelector& selector,
                                                 std::map<std::string, std::string> constants);
  // See WorkloadStore::Forget().
  absl::Status Forget(const std::string& name, bool unless_pinned);

  // A registered workload hides a built-in one of the same name.
  absl::StatusOr<std::shared_ptr<const Workload>> Find(const std::string& name_or_id);
  absl::StatusOr<std::shared_ptr<const Study>> FindStudy(const v1::StudySelector& selector);
  // The same, and also fills in the `study` and the `notices` of `response`. See DataChoice for
  // `may_lack_data`.
  template <typename Response>
  absl::StatusOr<std::shared_ptr<const Study>> FindStudy(const v1::StudySelector& selector,
                                                         Response& response,
                                                         bool may_lack_data = false) {
    return FindAndDescribe(selector, may_lack_data, *response.mutable_study(),
                           *response.mutable_notices());
  }
  // The same on `device`, whichever device the selector names.
  absl::StatusOr<std::shared_ptr<const Study>> FindStudyOn(const v1::Device& device,
                                                           const v1::StudySelector& selector,
                                                           bool may_lack_data = false);

  // Lists the first `limit` workloads whose names sort after `after`.
  absl::StatusOr<std::vector<v1::Workload>> List(const std::string& after, int limit);
  // The manifest and the files that it names.
  absl::StatusOr<Bundle> FilesOf(const Workload& workload);

  std::vector<std::shared_ptr<const Workload>> BuiltIn() const;
  // Returns the ids of the registered workloads that have been found since the last call.
  std::set<std::string> TakeUsedIds();

 private:
  absl::StatusOr<std::shared_ptr<const Study>> FindAndDescribe(
      const v1::StudySelector& selector, bool may_lack_data, v1::Study& described,
      google::protobuf::RepeatedPtrField<std::string>& notices);
  absl::StatusOr<v1::GetDeviceResponse> SelectDevice(const v1::StudySelector& selector);
  absl::Status UnknownNameError(const std::string& name);
  // Caches a stored workload without its data files, which are read again when they are needed.
  std::shared_ptr<const Workload> Cache(std::shared_ptr<Workload> workload);

  WorkloadStore& store_;
  DeviceList& devices_;
  std::map<std::string, std::shared_ptr<const Workload>> built_in_;
  std::map<std::string, Bundle> built_in_files_;
  LruCache<Workload> workloads_{32 << 20};
  LruCache<Study> studies_{16 << 20};
  Mutex mutex_;
  std::set<std::string> used_ids_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_CATALOG_H_
