#include "daemon/service/export_handlers.h"

#include <map>

#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "daemon/service/archived_version.h"
#include "daemon/service/exported_plans.h"
#include "daemon/store/export.h"
#include "daemon/store/import.h"

namespace hone {
namespace {

// The binaries of one header. After a failure it starts no more workers for that device and driver.
class HeaderBinaries {
 public:
  explicit HeaderBinaries(Binaries& binaries) : binaries_(binaries) {}

  absl::StatusOr<std::shared_ptr<const v1::Binary>> Get(const v1::Device& device,
                                                        const v1::Plan& plan) {
    Compiled& compiled = by_device_[{device.name(), device.driver_version()}];
    const std::string key =
        Digester().Add(plan.source(), plan.build_options(), plan.target()).Finish();
    if (const auto known = compiled.binaries.find(key); known != compiled.binaries.end())
      return known->second;
    HONE_RETURN_IF_ERROR(compiled.failure);
    auto binary = binaries_.Get(device, plan);
    if (binary.ok()) compiled.binaries[key] = *binary;
    compiled.failure = binary.status();
    return binary;
  }

  std::vector<std::string> Notices() const {
    std::vector<std::string> notices;
    for (const auto& [device, compiled] : by_device_) {
      if (compiled.failure.ok()) continue;
      notices.push_back(ValidUtf8(
          absl::StrCat("for ", device.first, ", strategies with a target are left out, since ",
                       "their code cannot be made here: ", compiled.failure.message())));
    }
    return notices;
  }

 private:
  struct Compiled {
    std::map<std::string, std::shared_ptr<const v1::Binary>> binaries;
    absl::Status failure;
  };

  Binaries& binaries_;
  std::map<std::pair<std::string, std::string>, Compiled> by_device_;
};

}  // namespace

absl::StatusOr<Versions> ExportHandlers::FindWorkloads(std::vector<std::string> names) {
  const bool named = !names.empty();
  if (!named) {
    HONE_ASSIGN_OR_RETURN(names, WorkloadStore(database_).Names());
  }
  Versions workloads;
  for (const std::string& name : names) {
    const absl::StatusOr<std::shared_ptr<const Workload>> workload = catalog_.Find(name);
    if (!named && absl::IsNotFound(workload.status())) continue;
    HONE_RETURN_IF_ERROR(workload.status());
    workloads.push_back(*workload);
  }
  return workloads;
}

absl::Status ExportHandlers::Export(const v1::ExportRequest& request,
                                    const std::function<void(const v1::ExportResponse&)>& begin,
                                    const ByteSink& sink) {
  const auto& named = request.workloads();
  Versions workloads;
  if (!named.empty() || !request.all()) {
    HONE_ASSIGN_OR_RETURN(workloads, FindWorkloads({named.begin(), named.end()}));
  }
  v1::ExportResponse first;
  const size_t left_out =
      std::erase_if(workloads, [&](const auto& each) { return named.empty() && each->captured; });
  if (left_out > 0) {
    first.add_notices(absl::StrCat("workloads with a program's source and buffers are left out (",
                                   left_out, "); --workload NAME or --all includes them"));
  }
  const auto has_data = [](const auto& workload) { return HasData(*workload); };
  first.set_holds_data(request.all() || std::ranges::any_of(workloads, has_data));
  begin(first);
  if (!request.all()) return ExportVersions(database_, workloads, sink);
  std::vector<std::string> names;
  for (const auto& workload : workloads) names.push_back(workload->name);
  return ExportArchive(database_, names, sink);
}

absl::Status ExportHandlers::ExportHeader(
    const v1::ExportHeaderRequest& request,
    const std::function<void(const v1::ExportResponse&)>& begin, const ByteSink& sink) {
  const auto& named = request.workloads();
  HONE_ASSIGN_OR_RETURN(const Versions workloads, FindWorkloads({named.begin(), named.end()}));
  HeaderBinaries binaries(binaries_);
  const BinarySource compile = std::bind_front(&HeaderBinaries::Get, &binaries);
  const auto lacks_winner = [&](const std::string& subject) {
    const std::vector<std::string> notices = binaries.Notices();
    return FailedPrecondition(subject, " no winner to export; ",
                              notices.empty() ? "run `hone tune` first" : notices[0]);
  };
  std::vector<ExportedStudy> all;
  for (const std::shared_ptr<const Workload>& workload : workloads) {
    if (named.empty() && IsCapturedByRun(*workload)) continue;
    if (const Language& language = LanguageOf(workload->language);
        !language.has_standalone_runners) {
      if (named.empty()) continue;
      return FailedPrecondition(
          workload->name, " is written in ", language.title,
          ", and a header holds only OpenCL; ship an archive, and run it with libhone");
    }
    HONE_ASSIGN_OR_RETURN(const auto plans, ListExportedPlans(results_, workload, compile));
    if (!named.empty() && plans.empty()) return lacks_winner(workload->name + " has");
    all.insert(all.end(), plans.begin(), plans.end());
  }
  if (all.empty()) return lacks_winner("there is");
  HONE_ASSIGN_OR_RETURN(const std::string header,
                        WriteHeader(all, request.prefix().empty() ? "hone" : request.prefix()));
  v1::ExportResponse first;
  for (const std::string& notice : binaries.Notices()) first.add_notices(notice);
  if (!first.notices().empty()) begin(first);
  return sink(header);
}

absl::StatusOr<v1::ImportResponse> ExportHandlers::Import(
    const std::function<absl::StatusOr<bool>(v1::ImportRequest&)>& read) {
  bool replace_names = false;
  bool only_workloads = false;
  const auto read_piece = [&](std::string& piece) {
    v1::ImportRequest request;
    absl::StatusOr<bool> more = read(request);
    piece.swap(*request.mutable_content());
    replace_names = replace_names || request.replace_names();
    only_workloads = only_workloads || request.only_workloads();
    return more;
  };
  HONE_ASSIGN_OR_RETURN(const Archive archive, Archive::Receive(read_piece, folder_));
  if (!only_workloads)
    return ImportArchive(database_, archive, {catalog_.BuiltIn(), replace_names});
  v1::ImportResponse response;
  HONE_ASSIGN_OR_RETURN(*response.mutable_version(), RegisterArchivedVersion(catalog_, archive));
  return response;
}

}  // namespace hone
