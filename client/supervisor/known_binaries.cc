#include "client/supervisor/known_binaries.h"

#include <filesystem>
#include <functional>
#include <map>

#include "core/base/home.h"

namespace hone::supervisor {
namespace {

constexpr const char* kBinariesFolder = "binaries";
constexpr uintmax_t kMostBinariesBytes = 256 << 20;

}  // namespace

void ShareKnownBinaries(const layer::LayerSession& session) {
  std::error_code ignored;
  std::filesystem::create_directory_symlink(
      std::filesystem::absolute(Home::Configured() / kBinariesFolder, ignored),
      session.KnownBinariesFolder(), ignored);
}

void KeepNewBinaries(const layer::LayerSession& session) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::exists(session.NewBinariesFolder(), ignored)) return;
  const absl::StatusOr<Home> home = Home::Open();
  if (!home.ok()) return;
  const fs::path folder = home->path() / kBinariesFolder;
  fs::create_directory(folder, ignored);
  fs::permissions(folder, fs::perms::owner_all, ignored);
  fs::copy(session.NewBinariesFolder(), folder,
           fs::copy_options::overwrite_existing | fs::copy_options::recursive, ignored);
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    by_use.emplace(entry.last_write_time(ignored), entry.path());
  for (uintmax_t total_bytes = 0; const auto& [time, path] : by_use) {
    const uintmax_t size_bytes = fs::file_size(path, ignored);
    if (!ignored && (total_bytes += size_bytes) > kMostBinariesBytes) fs::remove(path, ignored);
  }
}

}  // namespace hone::supervisor
