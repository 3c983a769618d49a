#include "daemon/pool/worker_setup.h"

#include "absl/strings/str_split.h"
#include "core/base/environment.h"
#include "daemon/pool/driver_cache.h"
#include "daemon/pool/driver_list.h"

namespace hone {
namespace {

namespace fs = std::filesystem;

// Hone's own variables, which may hold a password, are left out.
Variables InheritedVariables() {
  Variables variables = OwnVariables();
  std::erase_if(variables, [](const auto& variable) {
    return variable.first.starts_with("HONE_") && variable.first != "HONE_HOME";
  });
  AnchorDriverPaths(variables);
  return variables;
}

// Where the environment says that drivers and their tools are.
std::vector<fs::path> DriverPaths(const Variables& variables) {
  std::vector<fs::path> paths;
  for (const char* name : {"CONDA_PREFIX", "LD_LIBRARY_PATH", "LD_PRELOAD", "OCL_ICD_FILENAMES",
                           "OCL_ICD_VENDORS", "OPENCL_LAYERS", "OPENCL_VENDOR_PATH", "PATH"}) {
    if (!variables.contains(name)) continue;
    for (const absl::string_view path : absl::StrSplit(variables.at(name), ':')) {
      if (path.size() > 1 && path[0] == '/') paths.emplace_back(std::string(path));
    }
  }
  return paths;
}

}  // namespace

WorkerSettings SetUpWorkers(const Settings& settings, const Home& home) {
  Variables variables = InheritedVariables();
  const std::vector<fs::path> caches =
      SetUpDriverCaches(home.cache(), settings.build_cache_mib << 20, variables);
  SandboxPaths paths{.hidden = {home.path(), settings.config, EnvironmentVariable("HOME")},
                     .readable = DriverPaths(variables),
                     .writable = caches};
  for (const std::string& secret : settings.Secrets()) paths.hidden.emplace_back(secret);
  for (const std::string& path : settings.sandbox_read) paths.readable.emplace_back(path);
  GatherDrivers(paths.readable.emplace_back(home.cache() / "vendors"), variables);
  const std::vector<fs::path> installations = DriverInstallations(variables);
  paths.readable.insert(paths.readable.end(), installations.begin(), installations.end());
  PreloadNewestCppLibrary(installations, variables);

  return {.program = ProgramFolder() / "hone-worker",
          .environment = ToEnvironment(variables),
          .memory_cap_bytes = settings.worker_memory_mib << 20,
          .counter_program = ProgramFolder() / "hone-counter",
          .checks_races = settings.race_check,
          .sandbox = settings.sandbox ? Sandbox(std::move(paths)) : Sandbox(),
          .cache_folders = caches};
}

}  // namespace hone
