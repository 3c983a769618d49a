#ifndef HONE_DAEMON_SERVICE_LRU_CACHE_H_
#define HONE_DAEMON_SERVICE_LRU_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/scheduler/mutex.h"

namespace hone {

// Keeps the most recently used values within a total size. The newest value is kept whatever its
// size. Safe from any thread.
template <typename T>
class LruCache {
 public:
  explicit LruCache(int64_t most_bytes) : most_bytes_(most_bytes) {}

  // Returns null if the key is not there.
  std::shared_ptr<const T> Find(const std::string& key) {
    const MutexLock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Add(const std::string& key, std::shared_ptr<const T> value, int64_t size_bytes) {
    const MutexLock lock(mutex_);
    if (const auto found = by_key_.find(key); found != by_key_.end()) Erase(found->second);
    entries_.push_front({key, std::move(value), size_bytes});
    by_key_[entries_.front().key] = entries_.begin();
    total_bytes_ += size_bytes;
    while (entries_.size() > 1 && total_bytes_ > most_bytes_) Erase(std::prev(entries_.end()));
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const T> value;
    int64_t size_bytes;
  };
  using Position = typename std::list<Entry>::iterator;

  void Erase(Position position) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    total_bytes_ -= position->size_bytes;
    by_key_.erase(position->key);
    entries_.erase(position);
  }

  const int64_t most_bytes_;
  Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The most recently used first.
  absl::flat_hash_map<absl::string_view, Position> by_key_ ABSL_GUARDED_BY(mutex_);
  int64_t total_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_LRU_CACHE_H_
