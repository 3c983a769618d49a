// hone convert.

#include <filesystem>

#include "client/cli/exchange.h"
#include "client/cli/output.h"
#include "client/cli/target.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/manifest/t1_reader.h"

namespace hone::cli {
namespace {

// Writes nothing if that would change a file. Equal ones are fine, so the folder may be the T1's.
absl::Status WriteFolder(const std::filesystem::path& folder, const Bundle& bundle) {
  std::vector<std::string> missing;
  for (const auto& [name, content] : bundle.files) {
    const absl::StatusOr<std::string> present = ReadFile(folder / name, std::ssize(content));
    if (absl::IsNotFound(present.status())) {
      missing.push_back(name);
    } else if (std::error_code ignored; !std::filesystem::exists(folder / name, ignored)) {
      return present.status();
    } else if (!present.ok() || *present != content) {
      return Invalid((folder / name).string(), " exists already; name another folder");
    }
  }
  for (const std::string& name : missing) {
    const std::filesystem::path path = folder / name;
    std::error_code ignored;  // Writing says what is wrong.
    std::filesystem::create_directories(path.parent_path(), ignored);
    HONE_RETURN_IF_ERROR(WriteWholeFile({path}, bundle.files.at(name)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Convert(const Arguments& arguments) {
  if (!IsT1(arguments.workload)) {
    return Invalid(arguments.workload, " is not a T1 file, whose name ends in .json");
  }
  HONE_ASSIGN_OR_RETURN(Files t1_files, OpenManifest(arguments));
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> original, ReadManifest(t1_files));
  if (!original->obstacle.empty()) return Invalid(original->obstacle);
  for (const std::string& notice : original->notices) PrintNotice(notice);

  // Reading the manifest by itself finds the files that it needs.
  Bundle all{.files = t1_files.derived()};
  all.files.insert(t1_files.used().files.begin(), t1_files.used().files.end());
  Files files(std::move(all));
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(files));
  const std::filesystem::path folder = arguments.folder;
  HONE_RETURN_IF_ERROR(WriteFolder(folder, files.used()));
  if (arguments.json) return PrintJson(Describe(*workload));
  return Print(absl::StrCat("wrote ", (folder / kManifestName).string(), "\n"));
}

}  // namespace hone::cli
