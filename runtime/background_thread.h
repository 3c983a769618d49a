#ifndef HONE_RUNTIME_BACKGROUND_THREAD_H_
#define HONE_RUNTIME_BACKGROUND_THREAD_H_

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace hone::runtime {

// Starts a thread with all signals blocked, since an application's signals are for its own threads.
template <typename Body>
std::jthread StartBackgroundThread(Body body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const absl::Cleanup restore = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  std::jthread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), "hone");
  return thread;
}

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_BACKGROUND_THREAD_H_
