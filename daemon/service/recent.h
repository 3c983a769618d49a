#ifndef HONE_DAEMON_SERVICE_RECENT_H_
#define HONE_DAEMON_SERVICE_RECENT_H_

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace hone {

// The most recently used values, within a number and a total size; the newest always stays.
// Safe from any thread.
template <typename T>
class Recent {
 public:
  std::shared_ptr<const T> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->value;
  }

  void Add(const std::string& key, std::shared_ptr<const T> value, int64_t size_bytes) {
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return entry.key == key; });
    entries_.push_front({key, std::move(value), size_bytes});
    int64_t total_bytes = 0;
    for (const Entry& entry : entries_) total_bytes += entry.size_bytes;
    while (entries_.size() > kMostEntries || (entries_.size() > 1 && total_bytes > kMostBytes)) {
      total_bytes -= entries_.back().size_bytes;
      entries_.pop_back();
    }
  }

 private:
  static constexpr size_t kMostEntries = 64;
  static constexpr int64_t kMostBytes = 64 << 20;

  struct Entry {
    std::string key;
    std::shared_ptr<const T> value;
    int64_t size_bytes;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_RECENT_H_
