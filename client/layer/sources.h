#ifndef HONE_CLIENT_LAYER_SOURCES_H_
#define HONE_CLIENT_LAYER_SOURCES_H_

#include <filesystem>
#include <string>
#include <vector>

namespace hone::layer {

inline constexpr const char* kSourceName = "kernel.cl";

struct GatheredFile {
  bool operator==(const GatheredFile&) const = default;

  std::string name;
  std::string text;
};

// Returns `source` under the name kSourceName, followed by the files that it includes, as a
// compiler with these options would find them now from the working directory `folder`. The files
// get unique names in one folder, and each #include is rewritten to match. An #include whose file
// is missing stays as it is, since an #if may skip it. The result is empty if `source` is.
// `headers` come before any file of the same name.
std::vector<GatheredFile> GatherSources(const std::string& source, const std::string& options,
                                        const std::filesystem::path& folder,
                                        const std::vector<GatheredFile>& headers = {});

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_SOURCES_H_
