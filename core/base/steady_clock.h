#ifndef HONE_CORE_BASE_STEADY_CLOCK_H_
#define HONE_CORE_BASE_STEADY_CLOCK_H_

#include <chrono>

#include "absl/time/time.h"

namespace hone {

// Returns the time on a clock that does not jump when the system's date is set.
inline absl::Duration SteadyClock() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace hone

#endif  // HONE_CORE_BASE_STEADY_CLOCK_H_
