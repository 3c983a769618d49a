#ifndef HONE_CLIENT_CPP_FORK_GUARD_H_
#define HONE_CLIENT_CPP_FORK_GUARD_H_

#include <pthread.h>

#include "client/cpp/errors.h"

namespace hone::library {

// Throws if this process was forked from one that had called this function. The child of a fork
// lacks the threads of gRPC and of the driver, so its calls would wait for ever.
inline void RefuseInForkedChild() {
  static bool is_forked_child = false;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  if (!is_forked_child) return;
  throw Error(Error::Code::kRefused,
              "Hone cannot be used in the child of a fork once the parent has used it; fork before "
              "the first call, or start a new program, as Python's \"spawn\" method does");
}

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_FORK_GUARD_H_
