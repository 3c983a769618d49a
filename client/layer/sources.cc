#include "client/layer/sources.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "client/layer/file_io.h"
#include "client/layer/options.h"
#include "core/base/directive.h"
#include "core/base/workload_limits.h"

namespace hone::layer {
namespace {

namespace fs = std::filesystem;

class SourceGatherer {
 public:
  SourceGatherer(std::vector<fs::path> search, const std::vector<GatheredFile>& headers)
      : search_(std::move(search)), headers_(headers) {}

  // Adds a file and those that it includes. `own_folder` is empty for the program's own source.
  void Add(const std::string& name, std::string_view text, const fs::path& own_folder) {
    const size_t position = files_.size();
    files_.push_back({name});
    std::string rewritten;
    while (!text.empty()) {
      std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
      text.remove_prefix(line.size());
      if (const std::optional<std::string_view> included = IncludedName(line)) {
        const size_t start = included->data() - line.data();
        const bool quoted = line[start - 1] == '"';
        if (const auto copy = Include(std::string(*included), quoted ? own_folder : "")) {
          line.replace(start, included->size(), *copy);
        }
      }
      rewritten += line;
    }
    files_[position].text = std::move(rewritten);
  }

  std::vector<GatheredFile> Take() { return std::move(files_); }

 private:
  std::optional<std::string> Include(const std::string& name, const fs::path& own_folder) {
    if (const auto header = std::ranges::find(headers_, name, &GatheredFile::name);
        header != headers_.end()) {
      const fs::path key = "header " + name;
      if (!names_.contains(key))
        Add(names_[key] = UnusedName(fs::path(name).filename()), header->text, "");
      return names_[key];
    }
    std::vector<fs::path> folders = search_;
    if (!own_folder.empty()) folders.insert(folders.begin(), own_folder);
    for (const fs::path& folder : folders) {
      std::error_code error;
      const fs::path path = fs::canonical(folder / name, error);
      if (error) continue;
      if (const auto known = names_.find(path); known != names_.end()) return known->second;
      const std::optional<std::string> text = ReadWholeFile(path, kMaxTextFileBytes);
      if (!text || names_.size() >= kMaxFileCount) continue;
      std::string copy = names_[path] = UnusedName(fs::path(name).filename());
      Add(copy, *text, (folder / name).parent_path());
      return copy;
    }
    return std::nullopt;
  }

  // Chooses a file name that clashes with no other source, nor with a workload's manifest or data.
  std::string UnusedName(const std::string& wanted) const {
    const std::string plain =
        wanted == "workload.toml" || wanted.ends_with(".npy") ? wanted + ".h" : wanted;
    std::string name = plain;
    for (int k = 2; std::ranges::count(files_, name, &GatheredFile::name) > 0; ++k) {
      name = std::to_string(k) + "-" + plain;
    }
    return name;
  }

  const std::vector<fs::path> search_;
  const std::vector<GatheredFile>& headers_;
  std::map<fs::path, std::string> names_;
  std::vector<GatheredFile> files_;
};

}  // namespace

std::vector<GatheredFile> GatherSources(const std::string& source, const std::string& options,
                                        const fs::path& folder,
                                        const std::vector<GatheredFile>& headers) {
  if (source.empty()) return {};
  std::vector<fs::path> search;
  std::string text;
  for (CompilerOption& option : SplitOptions(options)) {
    if (!option.names_file()) continue;
    std::erase(option.value, '"');
    if (option.flag == "-include") {
      text += "#include \"" + option.value + "\"\n";
    } else {
      search.push_back(folder / option.value);
    }
  }
  search.push_back(folder);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  text.append(source, source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  SourceGatherer gatherer(std::move(search), headers);
  gatherer.Add(kSourceName, text, "");
  return gatherer.Take();
}

}  // namespace hone::layer
