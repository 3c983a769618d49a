#ifndef HONE_DAEMON_STORE_CHANGES_H_
#define HONE_DAEMON_STORE_CHANGES_H_

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "absl/time/time.h"

namespace hone {

// Tells readers whether what they read from the database may have changed since. Its size is fixed:
// topics share slots, so it may report a change that did not happen, but never misses one. Safe
// from any thread.
class Changes {
 public:
  using Topic = uint32_t;
  using Moment = uint64_t;

  // For a study's key, its trials, promotions and pin. For a workload's name, what it means.
  static Topic TopicOf(const std::string& subject);
  // The winners of all studies of workloads of this name.
  static Topic WinnersOf(const std::string& workload_name) { return TopicOf("/" + workload_name); }
  // What the race check has failed in all studies of workloads of this name.
  static Topic RaceCheckFailuresOf(const std::string& workload_name) {
    return TopicOf("!" + workload_name);
  }

  // Take it before reading.
  Moment Now() const { return now_; }
  bool Since(Moment moment, Topic topic) const { return noted_[topic] > moment; }
  // Returns once anything has changed since `moment`, or after `wait`.
  void Await(Moment moment, absl::Duration wait);

  void Note(Topic topic);
  void NoteAll();

 private:
  static constexpr Topic kSlots = 1 << 14;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<Moment> now_ = 0;
  std::array<std::atomic<Moment>, kSlots> noted_{};
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_CHANGES_H_
