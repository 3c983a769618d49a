#include "client/capture/sources.h"

#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "daemon/workload/text.h"

namespace hone::capture {
namespace {

namespace fs = std::filesystem;

// The name in a line that is an #include, as a part of that line.
std::optional<absl::string_view> IncludedName(absl::string_view line) {
  for (const char* word : {"#", "include"}) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (!absl::ConsumePrefix(&line, word)) return std::nullopt;
  }
  line = absl::StripLeadingAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, "\"") && !absl::ConsumePrefix(&line, "<")) return std::nullopt;
  const size_t end = line.find_first_of("\">");
  return end == line.npos ? std::nullopt : std::optional(line.substr(0, end));
}

class Gatherer {
 public:
  Gatherer(const BuildOptions& options, const fs::path& folder) {
    for (const std::string& each : options.include_folders) search_.push_back(folder / each);
    search_.push_back(folder);
  }

  // `beside` is empty for the program's own source, which is in no folder.
  void Add(const std::string& name, const std::string& text, const fs::path& beside) {
    bundle_.files[name];
    std::vector<std::string> lines = absl::StrSplit(ValidUtf8(text), '\n');
    for (std::string& line : lines) {
      const std::optional<absl::string_view> included = IncludedName(line);
      if (!included) continue;
      const bool quoted = included->data()[-1] == '"';
      if (const auto copy = Include(std::string(*included), quoted ? beside : "")) {
        line.replace(included->data() - line.data(), included->size(), *copy);
      }
    }
    bundle_.files[name] = absl::StrJoin(lines, "\n");
  }

  Bundle Take() { return std::move(bundle_); }

 private:
  std::optional<std::string> Include(const std::string& name, const fs::path& beside) {
    std::vector<fs::path> folders = search_;
    if (!beside.empty()) folders.insert(folders.begin(), beside);
    for (const fs::path& folder : folders) {
      std::error_code error;
      const fs::path path = fs::canonical(folder / name, error);
      if (error) continue;
      if (const auto known = names_.find(path); known != names_.end()) return known->second;
      const absl::StatusOr<std::string> text = ReadFile(path, kMaxTextFileBytes);
      if (!text.ok() || names_.size() >= kMaxFileCount) continue;
      std::string copy = names_[path] = FreeName(fs::path(name).filename());
      Add(copy, *text, (folder / name).parent_path());
      return copy;
    }
    return std::nullopt;
  }

  std::string FreeName(const std::string& wanted) const {
    const std::string plain =
        wanted == kManifestName || wanted.ends_with(".npy") ? wanted + ".h" : wanted;
    std::string name = plain;
    for (int k = 2; bundle_.files.contains(name); ++k) name = absl::StrCat(k, "-", plain);
    return name;
  }

  std::vector<fs::path> search_;
  std::map<fs::path, std::string> names_;
  Bundle bundle_;
};

}  // namespace

Bundle GatherSources(const std::string& source, const BuildOptions& options,
                     const fs::path& folder) {
  std::string text = options.definitions;
  for (const std::string& name : options.forced_includes) {
    absl::StrAppend(&text, "#include \"", name, "\"\n");
  }
  absl::StrAppend(&text, absl::StripPrefix(source, "\xEF\xBB\xBF"));
  Gatherer gatherer(options, folder);
  gatherer.Add(kSourceName, text, "");
  return gatherer.Take();
}

}  // namespace hone::capture
