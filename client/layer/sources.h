#ifndef HONE_CLIENT_LAYER_SOURCES_H_
#define HONE_CLIENT_LAYER_SOURCES_H_

#include <filesystem>
#include <string>
#include <vector>

namespace hone::layer {

inline constexpr const char* kSourceName = "kernel.cl";

struct SourceFile {
  bool operator==(const SourceFile&) const = default;

  std::string name;
  std::string text;
};

// A program's source as kSourceName, and after it the files that it includes, as a compiler with
// these options finds them now from the working directory `folder`. All lie side by side, and each
// #include is rewritten to suit. One whose file is not found stays as it is, since an #if may skip
// it. Empty if `source` is.
std::vector<SourceFile> GatherSources(const std::string& source, const std::string& options,
                                      const std::filesystem::path& folder);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SOURCES_H_
