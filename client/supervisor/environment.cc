#include "client/supervisor/environment.h"

#include <array>
#include <cstdio>

#include "absl/strings/match.h"
#include "core/base/environment.h"
#include "core/base/home.h"
#include "core/base/status.h"
#include "core/workload/files.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLoaderName = "libOpenCL.so.1";
constexpr const char* kLayersVariable = "OPENCL_LAYERS";
constexpr int64_t kLargestLoaderBytes = 64 << 20;

// Returns the path of the ICD loader that a program would get, or "". This asks the dynamic linker,
// because dlopen would follow `hone`'s own search path to the bundled loader.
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

// Under another `hone`, the loader found is that one's adapter. Returns the real loader behind it.
fs::path BehindAdapter(const fs::path& loader) {
  std::error_code error;
  const fs::path behind = fs::read_symlink(loader.parent_path() / layer::kHostLoaderName, error);
  return error ? loader : behind;
}

// Whether the loader ignores layers and can work behind the adapter. It needs all the layer's
// calls, the newest being from OpenCL 2.1. It is loaded through a link, so it must not use $ORIGIN.
bool NeedsAdapter(const fs::path& loader) {
  const std::string content = ReadFile(loader, kLargestLoaderBytes).value_or("");
  return !absl::StrContains(content, kLayersVariable) && absl::StrContains(content, "OPENCL_2.1") &&
         !absl::StrContains(content, "$ORIGIN");
}

// Makes a folder for the front of LD_LIBRARY_PATH, in which the loader's names lead to the adapter.
void LinkAdapter(const fs::path& folder, const fs::path& libraries, const fs::path& loader) {
  std::error_code error;
  fs::create_directory(folder, error);
  fs::create_symlink(fs::absolute(loader, error), folder / layer::kHostLoaderName, error);
  fs::create_symlink(libraries / layer::kLayerName, folder / layer::kLayerName, error);
  for (const char* name : {kLoaderName, "libOpenCL.so"}) {
    if (!fs::equivalent(loader, loader.parent_path() / name, error)) continue;
    fs::create_symlink(libraries / "libhone_adapter.so", folder / name, error);
  }
}

std::string JoinPaths(const std::string& first, const std::string& second) {
  return absl::StrCat(first, first.empty() || second.empty() ? "" : ":", second);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> LayerEnvironment(const layer::LayerSession& session) {
  const fs::path libraries = ProgramFolder().parent_path() / "lib" / "hone";
  const std::string layer = libraries / layer::kLayerName;
  std::error_code error;
  if (!fs::exists(layer, error)) {
    return FailedPrecondition("Hone's layer is missing: ", layer);
  }
  if (absl::StrContains(layer, ":")) {
    return FailedPrecondition(kLayersVariable, " cannot name ", layer,
                              "; move Hone to a path without a \":\"");
  }
  Variables variables = OwnVariables();
  variables[layer::kSessionVariable] = session.folder();
  // The last layer is the nearest to the program.
  variables[kLayersVariable] = JoinPaths(variables[kLayersVariable], layer);

  if (const fs::path loader = BehindAdapter(HostLoader()); NeedsAdapter(loader)) {
    const fs::path folder = fs::path(session.folder()) / "loader";
    if (folder.string().find_first_of(":;$") != std::string::npos) {
      return FailedPrecondition(
          "the ICD loader needs Hone's adapter, but LD_LIBRARY_PATH cannot name a folder in ",
          folder.parent_path().parent_path().string(),
          "; choose a path without \":\", \";\" or \"$\"");
    }
    LinkAdapter(folder, libraries, loader);
    variables["LD_LIBRARY_PATH"] = JoinPaths(folder, variables["LD_LIBRARY_PATH"]);
  }
  return ToEnvironment(variables);
}

}  // namespace hone::supervisor
