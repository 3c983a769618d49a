// hone init.

#include <filesystem>

#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/whole_file.h"
#include "core/base/home.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/expr/lexer.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/manifest.h"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

std::string NameLine(const std::string& name) { return absl::StrCat("\nname = \"", name, "\"\n"); }

// Returns the folder's own name if that is a plain workload name, and otherwise `fallback`.
std::string NameFor(const fs::path& folder, const std::string& fallback) {
  constexpr size_t kLongest = 64;
  std::error_code ignored;
  const std::string name =
      fs::absolute(folder / kManifestName, ignored).lexically_normal().parent_path().filename();
  const bool plain =
      expr::IsIdentifier(absl::StrReplaceAll(name, {{"-", "_"}})) && name.size() <= kLongest;
  return plain ? name : fallback;
}

// Returns `path` as one word that a shell passes on whole and that hone takes for a path.
std::string PathWord(const std::string& path) {
  return ShellWord(path == "." || path.find('/') != std::string::npos ? path : "./" + path);
}

}  // namespace

absl::Status InitCommand(Command& command) {
  fs::path folder = "row_sums";
  command.add_option("FOLDER", folder, "Where to write it [row_sums]");
  std::string language_name = "opencl";
  command.add_option("--language", language_name, "Its kernels' language: opencl or cuda [opencl]")
      ->type_name("NAME");
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const v1::Language language, FindLanguage(language_name));
  const std::string suffix =
      language == v1::LANGUAGE_OPENCL ? "" : absl::StrCat("_", LanguageOf(language).name);
  Files example = Files::OnDisk(ProgramFolder() / ("../share/hone/example" + suffix));
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> original, ReadManifest(example));
  Bundle bundle = example.used();
  absl::StrReplaceAll({{NameLine(original->name), NameLine(NameFor(folder, original->name))}},
                      &bundle.files[kManifestName]);
  Files named(bundle);
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(named));

  std::error_code error;
  for (const auto& [name, content] : bundle.files) {
    if (fs::exists(folder / name, error)) {
      return Invalid((folder / name).string(), " exists already; name another folder");
    }
  }
  fs::create_directories(folder, error);
  if (error) return Invalid("cannot write to ", folder.string(), ": ", error.message());
  for (const auto& [name, content] : bundle.files) {
    HONE_RETURN_IF_ERROR(WriteWholeFile({folder / name}, content));
  }
  return command.Show(Describe(*workload),
                      absl::StrCat("Wrote ", (folder / kManifestName).string(),
                                   " and its kernels. Try:\n  hone tune ", PathWord(folder), "\n"));
}

}  // namespace hone::cli
