#include "client/supervisor/environment.h"

#include <array>
#include <cstdio>

#include "absl/strings/match.h"
#include "daemon/home/environment.h"
#include "daemon/home/home.h"
#include "daemon/status/status.h"
#include "daemon/workload/files.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLoaderName = "libOpenCL.so.1";
constexpr const char* kLayersVariable = "OPENCL_LAYERS";
constexpr int64_t kLargestLoaderBytes = 64 << 20;

// The loader that a program would get, or nothing. dlopen would find the bundled one, by way of
// this program's own search path, so the dynamic linker is asked what it would give another.
std::string HostLoader() {
  const std::unique_ptr<FILE, int (*)(FILE*)> listing(
      popen("LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libOpenCL.so.1 /bin/sh 2>&1 </dev/null", "r"),
      pclose);
  const std::string opening = absl::StrCat(kLoaderName, " => ");
  for (std::array<char, 4096> buffer{};
       listing != nullptr && std::fgets(buffer.data(), buffer.size(), listing.get()) != nullptr;) {
    const std::string line = buffer.data();
    if (!absl::StrContains(line, opening)) continue;
    const size_t start = line.find(opening) + opening.size();
    return line.substr(start, line.rfind(" (") - start);
  }
  return "";
}

bool ReadsLayersVariable(const std::string& loader) {
  return absl::StrContains(ReadFile(loader, kLargestLoaderBytes).value_or(""), kLayersVariable);
}

std::string Joined(const std::string& first, const std::string& second) {
  return absl::StrCat(first, first.empty() || second.empty() ? "" : ":", second);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> LayerEnvironment(const layer::Session& session,
                                                          std::vector<std::string>& notices) {
  const fs::path libraries = ProgramFolder().parent_path() / "lib" / "hone";
  const std::string layer = libraries / "libhone_layer.so";
  std::error_code error;
  if (!fs::exists(layer, error)) {
    return absl::FailedPreconditionError(absl::StrCat("Hone's layer is missing: ", layer));
  }
  if (absl::StrContains(layer, ":")) {
    return absl::FailedPreconditionError(absl::StrCat(kLayersVariable, " cannot name ", layer,
                                                      "; move Hone to a path without a \":\""));
  }
  Variables variables = OwnVariables();
  variables[layer::kSessionVariable] = session.folder();
  // The last layer is the nearest to the program.
  variables[kLayersVariable] = Joined(variables[kLayersVariable], layer);

  if (fs::exists(libraries / kLoaderName, error)) {
    if (const std::string host = HostLoader(); !ReadsLayersVariable(host)) {
      // A folder of its own, so that the program gets none of the bundle's other libraries.
      const fs::path folder = fs::path(session.folder()) / "loader";
      fs::create_directory(folder, error);
      fs::create_symlink(libraries / kLoaderName, folder / kLoaderName, error);
      variables["LD_LIBRARY_PATH"] = Joined(folder, variables["LD_LIBRARY_PATH"]);
      variables.emplace("OCL_ICD_PLATFORM_SORT", "none");  // As other loaders list them.
      if (!host.empty()) {
        notices.push_back(absl::StrCat("the ICD loader ", host,
                                       " ignores layers, so Hone put its own ahead of it"));
      }
    }
  }
  return ToEnvironment(variables);
}

}  // namespace hone::supervisor
