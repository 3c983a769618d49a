#include <filesystem>

#include "absl/strings/str_replace.h"
#include "client/cli/commands.h"
#include "client/cli/output.h"
#include "daemon/home/home.h"
#include "daemon/status/status.h"
#include "daemon/workload/describe.h"
#include "daemon/workload/manifest.h"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

// `path` as one word that a shell and hone both take for this folder.
std::string ShellWord(std::string path) {
  if (path != "." && path.find('/') == std::string::npos) path = "./" + path;
  if (path.find_first_of(" \t\"'\\$`&|;<>()*?[]{}#~!") == std::string::npos) return path;
  return absl::StrCat("'", absl::StrReplaceAll(path, {{"'", "'\\''"}}), "'");
}

}  // namespace

absl::Status Init(const Arguments& arguments) {
  const fs::path example = ProgramFolder() / "../share/hone/example";
  const fs::path folder = arguments.folder;
  Files files = Files::OnDisk(example);
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(files));
  std::error_code error;
  for (const auto& [name, content] : files.used().files) {
    if (fs::exists(folder / name, error)) {
      return Invalid((folder / name).string(), " exists already; name another folder");
    }
  }
  fs::create_directories(folder, error);
  for (const auto& [name, content] : files.used().files) {
    if (!error) fs::copy_file(example / name, folder / name, error);
  }
  if (error) return Invalid("cannot write to ", folder.string(), ": ", error.message());
  if (arguments.json) return PrintJson(Describe(*workload));
  return Print(absl::StrCat("Wrote ", (folder / kManifestName).string(), " and its kernels. Try:\n",
                            "  hone tune ", ShellWord(folder), "\n"));
}

}  // namespace hone::cli
