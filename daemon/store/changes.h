#ifndef HONE_DAEMON_STORE_CHANGES_H_
#define HONE_DAEMON_STORE_CHANGES_H_

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "absl/time/time.h"

namespace hone {

// Tells readers whether what they read from the database may have changed since. Topics share a
// fixed number of slots, so it may report a change that did not happen, but it never misses one.
// Safe from any thread.
class Changes {
 public:
  using Topic = uint32_t;
  using Moment = uint64_t;

  // The topic of a study's key covers its trials, promotions and pin. The topic of a workload's
  // name covers which version the name refers to.
  static Topic TopicOf(const std::string& subject) {
    return std::hash<std::string>()(subject) % kSlots;
  }
  // Covers the winners, pins and portfolios of all studies under this workload name.
  static Topic WinnersOf(const std::string& workload_name) { return TopicOf("/" + workload_name); }
  // Covers the race check's failures in all studies under this workload name.
  static Topic RaceCheckFailuresOf(const std::string& workload_name) {
    return TopicOf("!" + workload_name);
  }

  // Call this before reading, and later pass the result to ChangedSince().
  Moment Now() const { return now_; }
  bool ChangedSince(Moment moment, Topic topic) const { return noted_[topic] > moment; }
  // Returns once anything has changed since `moment`, or after `wait`.
  void Await(Moment moment, absl::Duration wait) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, absl::ToChronoNanoseconds(wait), [&] { return now_ > moment; });
  }

  // Writers call these after they have committed.
  void Note(Topic topic) {
    const std::scoped_lock lock(mutex_);
    noted_[topic] = ++now_;
    changed_.notify_all();
  }
  void NoteAll() {
    const std::scoped_lock lock(mutex_);
    const Moment moment = ++now_;
    for (std::atomic<Moment>& slot : noted_) slot = moment;
    changed_.notify_all();
  }

 private:
  static constexpr Topic kSlots = 1 << 14;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<Moment> now_ = 0;
  std::array<std::atomic<Moment>, kSlots> noted_{};
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_CHANGES_H_
