#ifndef HONE_DAEMON_SETTINGS_CONFIG_FILE_H_
#define HONE_DAEMON_SETTINGS_CONFIG_FILE_H_

#include <filesystem>

#include "absl/status/status.h"

namespace CLI {
class App;
}  // namespace CLI

namespace hone {

// Marks an option as a path. In a configuration file, its value is relative to the file's folder.
inline constexpr const char* kPathType = "PATH";

// Sets those of `app`'s options that have no value yet from a flat TOML file. Its keys are the
// options' names, with underscores.
absl::Status ApplyConfigFile(const std::filesystem::path& path, CLI::App& app);

}  // namespace hone

#endif  // HONE_DAEMON_SETTINGS_CONFIG_FILE_H_
