#include "client/supervisor/launch_store.h"

#include <unistd.h>

#include <fstream>
#include <map>

#include "absl/strings/str_cat.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;

std::optional<LaunchStore::StoredLaunch> ReadStoredLaunch(const fs::path& path) {
  std::ifstream file(path);
  LaunchStore::StoredLaunch stored;
  std::string state;
  file >> state >> stored.stored_bytes >> stored.local[0] >> stored.local[1] >> stored.local[2] >>
      stored.speedup >> stored.saved_ns;
  if (!file || !v1::LaunchState_Parse(state, &stored.state)) return std::nullopt;
  // Version 0.1.0 did not store these fields. Its "no gain" may come from a search that was cut
  // short, so the daemon is asked again.
  if (!(file >> stored.data_is_uncheckable >> stored.search_unfinished)) {
    stored.search_unfinished = stored.state == v1::LAUNCH_STATE_NO_GAIN;
  }
  return stored;
}

}  // namespace

std::optional<LaunchStore::StoredLaunch> LaunchStore::Find(const std::string& name) const {
  std::error_code ignored;
  fs::last_write_time(folder_ / name, fs::file_time_type::clock::now(), ignored);
  return ReadStoredLaunch(folder_ / name);
}

void LaunchStore::Put(const std::string& name, const StoredLaunch& stored) const {
  std::error_code error;
  fs::create_directory(folder_, error);
  const fs::path draft = folder_ / absl::StrCat(".", gettid());
  std::ofstream file(draft);
  file << v1::LaunchState_Name(stored.state) << ' ' << stored.stored_bytes << ' ' << stored.local[0]
       << ' ' << stored.local[1] << ' ' << stored.local[2] << ' ' << stored.speedup << ' '
       << stored.saved_ns << ' ' << stored.data_is_uncheckable << ' ' << stored.search_unfinished
       << '\n';
  if (file.flush()) fs::rename(draft, folder_ / name, error);
  fs::remove(draft, error);
}

void LaunchStore::Erase(const std::string& name) const {
  std::error_code ignored;
  fs::remove(folder_ / name, ignored);
}

std::vector<std::string> LaunchStore::ToEvict(size_t most_launches, int64_t most_bytes) const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> latest_first;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, error)) {
    latest_first.emplace(file.last_write_time(error), file.path());
  }
  std::vector<std::string> evicted;
  size_t count = 0;
  int64_t bytes = 0;
  for (const auto& [time, path] : latest_first) {
    const StoredLaunch stored = ReadStoredLaunch(path).value_or(StoredLaunch());
    if (stored.pinned()) continue;
    bytes += stored.stored_bytes;
    if (++count > most_launches || bytes > most_bytes) evicted.push_back(path.filename());
  }
  return evicted;
}

}  // namespace hone::supervisor
