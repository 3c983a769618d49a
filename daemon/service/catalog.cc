#include "daemon/service/catalog.h"

#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/log.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/workload/constants.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/named_reference.h"

namespace hone {
namespace {

int64_t SizeBytes(const Workload& workload) {
  int64_t total = 64 << 10;  // An estimate for its expressions and a study's messages.
  for (const Strategy& strategy : workload.strategies)
    total += static_cast<int64_t>(SourceBytes(strategy));
  return total;
}

// A study keeps its workload alive.
int64_t SizeBytes(const Study& study) {
  int64_t total = SizeBytes(study.workload());
  for (const Space& space : study.spaces()) total += space.memory_bytes();
  return total;
}

// A run in bands may exceed the device's memory, but the host must still hold all the data.
absl::Status CheckHostFit(const Study& study) {
  const int64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (RulesOf(study.objective()).Measure().quantity != Quantity::kHostTime ||
      study.memory_bytes() <= host_bytes) {
    return absl::OkStatus();
  }
  return absl::OutOfRangeError(absl::StrCat(
      "the buffers and their copies for checking need ", study.memory_bytes() >> 20,
      " MiB of the host's memory but it has ", host_bytes >> 20, " MiB; choose smaller sizes"));
}

}  // namespace

Catalog::Catalog(WorkloadStore& store, DeviceList& devices,
                 const std::filesystem::path& built_in_folder)
    : store_(store), devices_(devices) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(built_in_folder, error)) {
    if (!std::filesystem::exists(entry.path() / kManifestName)) continue;
    Files files = Files::OnDisk(entry.path());
    const absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
    if (workload.ok()) {
      (*workload)->built_in = true;
      built_in_[(*workload)->name] = *workload;
      built_in_files_[(*workload)->name] = files.used();
    } else {
      Log(Severity::kError, "built_in_unreadable",
          {{"path", entry.path().string()}, {"cause", std::string(workload.status().message())}});
    }
  }
  if (error) Log(Severity::kWarning, "no_built_ins", {{"path", built_in_folder.string()}});
}

absl::StatusOr<v1::Workload> Catalog::Register(Bundle bundle, bool keep_name) {
  Files files(std::move(bundle));
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<Workload> workload, ReadManifest(files));
  DropData(*workload);
  v1::Workload summary = Describe(*workload);
  HONE_ASSIGN_OR_RETURN(const std::optional<std::string> earlier, store_.Resolve(workload->name));
  if (earlier && workload->lacks_reference() && !workload->named_reference) {
    // A candidate that was named as the reference remains the reference, if this version has it.
    const std::shared_ptr<const Workload> last = Find(*earlier).value_or(workload);
    if (const auto& named = last->named_reference;
        named && ParseNamedReference(*workload, named->text).ok()) {
      Bundle with_name = files.used();
      with_name.files[kNamedReferenceFile] = named->text;
      return Register(std::move(with_name), keep_name);
    }
  }
  const auto built_in = built_in_.find(workload->name);
  const bool means_built_in = !earlier && built_in != built_in_.end();
  // An exact copy of a built-in workload is not stored, or it would hide that one's later versions.
  if (means_built_in && built_in->second->id == workload->id) return summary;
  HONE_RETURN_IF_ERROR(keep_name && (earlier || means_built_in)
                           ? store_.Add(summary, files.used())
                           : store_.Register(summary, files.used()));
  Cache(workload);
  return summary;
}

std::shared_ptr<const Workload> Catalog::Cache(std::shared_ptr<Workload> workload) {
  if (HasData(*workload)) {
    DropData(*workload);
    workload->reload = [&store = store_,
                        id = workload->id]() -> absl::StatusOr<std::shared_ptr<const Workload>> {
      return store.Read(id);
    };
  }
  workloads_.Add(workload->id, workload, SizeBytes(*workload));
  return workload;
}

absl::Status Catalog::Forget(const std::string& name, bool unless_pinned) {
  const auto built_in = built_in_.find(name);
  return store_.Forget(name, built_in == built_in_.end() ? nullptr : built_in->second,
                       unless_pinned);
}

absl::StatusOr<v1::Workload> Catalog::NameReference(const Study& study, const std::string& text) {
  HONE_ASSIGN_OR_RETURN(const NamedReference named, ParseNamedReference(study.workload(), text));
  HONE_RETURN_IF_ERROR(FindNamed(study, named).status());
  HONE_ASSIGN_OR_RETURN(Bundle bundle, store_.Load(study.workload().id));
  bundle.files[kNamedReferenceFile] = text;
  return Register(std::move(bundle), /*keep_name=*/false);
}

absl::StatusOr<v1::Workload> Catalog::RegisterConstants(
    const v1::StudySelector& selector, std::map<std::string, std::string> constants) {
  HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse selected, SelectDevice(selector));
  HONE_ASSIGN_OR_RETURN(const auto study,
                        FindStudyOn(selected.device(), selector, /*may_lack_data=*/true));
  HONE_ASSIGN_OR_RETURN(Bundle bundle, FilesOf(study->workload()));
  HONE_RETURN_IF_ERROR(AddConstants(*study, std::move(constants), bundle));
  return Register(std::move(bundle), /*keep_name=*/true);
}

absl::StatusOr<std::shared_ptr<const Workload>> Catalog::Find(const std::string& name_or_id) {
  HONE_ASSIGN_OR_RETURN(const std::optional<std::string> id, store_.Resolve(name_or_id));
  if (!id) {
    for (const auto& [name, workload] : built_in_) {
      if (name == name_or_id || workload->id == name_or_id) return workload;
    }
    return UnknownNameError(name_or_id);
  }
  {
    const MutexLock lock(mutex_);
    used_ids_.insert(*id);
  }
  if (std::shared_ptr<const Workload> cached = workloads_.Find(*id)) return cached;
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<Workload> workload, store_.Read(*id));
  return Cache(std::move(workload));
}

absl::Status Catalog::UnknownNameError(const std::string& name) {
  constexpr int kNamesCompared = 1000;
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Workload> known, List("", kNamesCompared));
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const v1::Workload& workload : known) names.push_back(workload.name());
  return absl::NotFoundError(absl::StrCat("there is no workload, manifest or folder \"", name, "\"",
                                          Suggestion(name, names)));
}

absl::StatusOr<v1::GetDeviceResponse> Catalog::SelectDevice(const v1::StudySelector& selector) {
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, Find(selector.workload()));
  return devices_.Select(selector.device(), workload->language);
}

absl::StatusOr<std::shared_ptr<const Study>> Catalog::FindStudy(const v1::StudySelector& selector) {
  HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse selected, SelectDevice(selector));
  return FindStudyOn(selected.device(), selector);
}

absl::StatusOr<std::shared_ptr<const Study>> Catalog::FindAndDescribe(
    const v1::StudySelector& selector, bool may_lack_data, v1::Study& described,
    google::protobuf::RepeatedPtrField<std::string>& notices) {
  HONE_ASSIGN_OR_RETURN(const v1::GetDeviceResponse selected, SelectDevice(selector));
  HONE_ASSIGN_OR_RETURN(auto study, FindStudyOn(selected.device(), selector, may_lack_data));
  const Workload& workload = study->workload();
  described = Describe(*study);
  notices = selected.notices();
  notices.Add(workload.notices.begin(), workload.notices.end());
  const auto built_in = built_in_.find(workload.name);
  if (built_in != built_in_.end() && built_in->second->id != workload.id &&
      store_.Resolve(workload.name).value_or(std::nullopt) == workload.id) {
    notices.Add(absl::StrCat("a manifest named ", workload.name,
                             " hides the built-in one; rename it, and run `hone forget ",
                             workload.name, "`"));
  }
  return study;
}

absl::StatusOr<std::shared_ptr<const Study>> Catalog::FindStudyOn(const v1::Device& device,
                                                                  const v1::StudySelector& selector,
                                                                  bool may_lack_data) {
  if (!v1::CacheMode_IsValid(selector.cache_mode())) return Invalid("unknown cache_mode");
  if (!v1::Objective_IsValid(selector.objective())) return Invalid("unknown objective");
  const ObjectiveRules& objective = RulesOf(selector.objective());
  if (objective.Measure().quantity == Quantity::kEnergy && !device.has_energy_counter()) {
    return absl::FailedPreconditionError(absl::StrCat(
        device.name(), " has no energy counter that Hone can read; the ", objective.Describe().name,
        " objective needs an NVIDIA GPU from Volta on, with NVML (libnvidia-ml.so.1) installed"));
  }
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload, Find(selector.workload()));
  const Sizes sizes(selector.sizes().begin(), selector.sizes().end());
  Digester digester;
  digester.Add(workload->id, device.index(), selector.cache_mode(), selector.objective(),
               selector.dataset());
  for (const auto& [name, value] : sizes) digester.Add(name, value);
  const std::string key = digester.Finish();
  if (std::shared_ptr<const Study> cached = studies_.Find(key);
      cached && (may_lack_data || !cached->lacks_data()))
    return cached;
  HONE_ASSIGN_OR_RETURN(
      std::shared_ptr<const Study> study,
      Study::Create(std::move(workload), sizes, device, selector.cache_mode(), selector.objective(),
                    Listing::kWhole, {selector.dataset(), may_lack_data}));
  HONE_RETURN_IF_ERROR(CheckHostFit(*study));
  studies_.Add(key, study, SizeBytes(*study));
  return study;
}

absl::StatusOr<std::vector<v1::Workload>> Catalog::List(const std::string& after, int limit) {
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Workload> workloads, store_.List(after, limit));
  for (const auto& [name, workload] : built_in_) {
    if (name > after && std::ranges::count(workloads, name, &v1::Workload::name) == 0) {
      workloads.push_back(Describe(*workload));
    }
  }
  std::ranges::sort(workloads, {}, &v1::Workload::name);
  if (std::ssize(workloads) > limit) workloads.resize(limit);
  return workloads;
}

absl::StatusOr<Bundle> Catalog::FilesOf(const Workload& workload) {
  return workload.built_in ? built_in_files_.at(workload.name) : store_.Load(workload.id);
}

std::vector<std::shared_ptr<const Workload>> Catalog::BuiltIn() const {
  std::vector<std::shared_ptr<const Workload>> workloads;
  workloads.reserve(built_in_.size());
  for (const auto& [name, workload] : built_in_) workloads.push_back(workload);
  return workloads;
}

std::set<std::string> Catalog::TakeUsedIds() {
  const MutexLock lock(mutex_);
  return std::exchange(used_ids_, {});
}

}  // namespace hone
