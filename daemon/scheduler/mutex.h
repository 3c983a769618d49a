#ifndef HONE_DAEMON_SCHEDULER_MUTEX_H_
#define HONE_DAEMON_SCHEDULER_MUTEX_H_

// std::mutex with the annotations that clang's -Wthread-safety checks. absl::Mutex has them too,
// but ThreadSanitizer cannot see its locking inside the system's Abseil, which is not instrumented.

#include <mutex>

#include "absl/base/thread_annotations.h"

namespace hone {

class ABSL_LOCKABLE Mutex : public std::mutex {};

// Holds a Mutex until the end of its scope. The standard's condition variables accept it.
class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : unique_lock(mutex) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() = default;

  void unlock() ABSL_UNLOCK_FUNCTION() { unique_lock::unlock(); }
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { unique_lock::lock(); }
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_MUTEX_H_
