#include "client/supervisor/ledger.h"

#include <unistd.h>

#include <fstream>
#include <map>

#include "absl/strings/str_cat.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;

std::optional<Ledger::Entry> ReadEntry(const fs::path& path) {
  std::ifstream file(path);
  Ledger::Entry entry;
  std::string state;
  file >> state >> entry.stored_bytes >> entry.local[0] >> entry.local[1] >> entry.local[2] >>
      entry.speedup >> entry.saved_ns;
  if (!file || !v1::LaunchState_Parse(state, &entry.state)) return std::nullopt;
  // Where the entry does not say, only the daemon knows whether its verdict was earned.
  if (!(file >> entry.lacks_teeth >> entry.search_unfinished)) {
    entry.search_unfinished = entry.state == v1::LAUNCH_STATE_NO_GAIN;
  }
  return entry;
}

}  // namespace

std::optional<Ledger::Entry> Ledger::Find(const std::string& name) const {
  std::error_code ignored;
  fs::last_write_time(folder_ / name, fs::file_time_type::clock::now(), ignored);
  return ReadEntry(folder_ / name);
}

void Ledger::Put(const std::string& name, const Entry& entry) const {
  std::error_code error;
  fs::create_directory(folder_, error);
  const fs::path draft = folder_ / absl::StrCat(".", gettid());
  std::ofstream file(draft);
  file << v1::LaunchState_Name(entry.state) << ' ' << entry.stored_bytes << ' ' << entry.local[0]
       << ' ' << entry.local[1] << ' ' << entry.local[2] << ' ' << entry.speedup << ' '
       << entry.saved_ns << ' ' << entry.lacks_teeth << ' ' << entry.search_unfinished << '\n';
  if (file.flush()) fs::rename(draft, folder_ / name, error);
  fs::remove(draft, error);
}

void Ledger::Erase(const std::string& name) const {
  std::error_code ignored;
  fs::remove(folder_ / name, ignored);
}

std::vector<std::string> Ledger::Surplus(size_t most_entries, int64_t most_bytes) const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> latest_first;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, error)) {
    latest_first.emplace(file.last_write_time(error), file.path());
  }
  std::vector<std::string> surplus;
  size_t count = 0;
  int64_t bytes = 0;
  for (const auto& [time, path] : latest_first) {
    const Entry entry = ReadEntry(path).value_or(Entry());
    if (entry.pinned()) continue;
    bytes += entry.stored_bytes;
    if (++count > most_entries || bytes > most_bytes) surplus.push_back(path.filename());
  }
  return surplus;
}

}  // namespace hone::supervisor
