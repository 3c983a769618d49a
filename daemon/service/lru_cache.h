#ifndef HONE_DAEMON_SERVICE_LRU_CACHE_H_
#define HONE_DAEMON_SERVICE_LRU_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace hone {

// The most recently used values, within a total size; the newest always stays. Safe from any
// thread.
template <typename T>
class LruCache {
 public:
  explicit LruCache(int64_t most_bytes) : most_bytes_(most_bytes) {}

  std::shared_ptr<const T> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Add(const std::string& key, std::shared_ptr<const T> value, int64_t size_bytes) {
    const std::scoped_lock lock(mutex_);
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

  void Erase(Position position) {
    total_bytes_ -= position->size_bytes;
    by_key_.erase(position->key);
    entries_.erase(position);
  }

  const int64_t most_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;
  absl::flat_hash_map<absl::string_view, Position> by_key_;
  int64_t total_bytes_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_LRU_CACHE_H_
