// hone convert.

#include <filesystem>

#include "client/cli/command.h"
#include "client/cli/shared_options.h"
#include "client/cli/whole_file.h"
#include "client/rpc/local_workload.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/manifest/t1_reader.h"

namespace hone::cli {
namespace {

// Fails, and writes nothing, if an existing file would change. Files that are already equal are
// left alone, so `folder` may be the one that holds the T1 file.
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
    std::error_code ignored;  // WriteWholeFile() reports the failure.
    std::filesystem::create_directories(path.parent_path(), ignored);
    HONE_RETURN_IF_ERROR(WriteWholeFile({path}, bundle.files.at(name)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ConvertCommand(Command& command) {
  std::string file;
  std::filesystem::path folder;
  std::string dialect;
  command.add_option("FILE", file, "The T1 file")->required();
  command.add_option("FOLDER", folder, "Where to write")->required();
  AddDialectOption(command, dialect);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  if (!IsT1(file)) return Invalid(file, " is not a T1 file, whose name ends in .json");
  HONE_ASSIGN_OR_RETURN(const rpc::LocalWorkload original, rpc::ReadIfPath(file, dialect));
  if (!original.parsed->obstacle.empty()) return Invalid(original.parsed->obstacle);
  for (const std::string& notice : original.parsed->notices) PrintNotice(notice);

  // Reading the derived manifest by itself shows which of the files it needs.
  Bundle all{.files = original.files->derived()};
  all.files.insert(original.bundle->files.begin(), original.bundle->files.end());
  Files files(std::move(all));
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(files));
  HONE_RETURN_IF_ERROR(WriteFolder(folder, files.used()));
  return command.Show(Describe(*workload), "wrote " + (folder / kManifestName).string() + "\n");
}

}  // namespace hone::cli
