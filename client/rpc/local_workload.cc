#include "client/rpc/local_workload.h"

#include "absl/strings/match.h"
#include "client/rpc/client.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/manifest/t1_reader.h"

namespace hone::rpc {

// A file that merely shares a workload's name, such as a program "sgemm", is not its manifest.
bool IsPath(const std::string& workload) {
  std::error_code ignored;
  return absl::StrContains(workload, '/') || absl::EndsWithIgnoreCase(workload, ".toml") ||
         IsT1(workload) || workload == "." ||
         std::filesystem::exists(std::filesystem::path(workload) / kManifestName, ignored);
}

absl::StatusOr<LocalWorkload> ReadIfPath(const std::string& workload, const std::string& dialect) {
  const auto files = std::make_shared<Files>(Files::OnDisk(workload));
  if (!dialect.empty()) {
    if (!IsT1(files->manifest_path())) return Invalid("--dialect applies only to a T1 file");
    HONE_RETURN_IF_ERROR(SetT1Dialect(*files, dialect));
  }
  if (!IsPath(workload)) return LocalWorkload();
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> parsed, ReadManifest(*files));
  return LocalWorkload{.parsed = parsed, .files = files, .bundle = {files, &files->used()}};
}

absl::StatusOr<std::shared_ptr<const Workload>> FetchWorkload(const Client& client,
                                                              const std::string& name) {
  v1::GetWorkloadRequest request;
  request.set_workload(ValidUtf8(name));
  HONE_ASSIGN_OR_RETURN(const auto response, client.Call<v1::GetWorkloadResponse>(request));
  Bundle bundle;
  if (!response.files().empty()) bundle.manifest_path = response.files(0).path();
  for (const v1::FileChunk& file : response.files()) bundle.files[file.path()] = file.content();
  Files files(std::move(bundle));
  HONE_ASSIGN_OR_RETURN(std::shared_ptr<const Workload> workload, ReadManifest(files));
  return workload;
}

}  // namespace hone::rpc
