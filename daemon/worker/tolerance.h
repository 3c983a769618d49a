// How far each element of an output may be from the right one.

#ifndef HONE_DAEMON_WORKER_TOLERANCE_H_
#define HONE_DAEMON_WORKER_TOLERANCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "hone/worker/worker.pb.h"

namespace hone {

// Reads some of a buffer into `out`.
using Contents = std::function<void(int64_t offset_bytes, size_t size_bytes, std::byte* out)>;

// An element is allowed an error of atol + rtol * |want|, as the other members modify it.
struct Tolerance {
  double atol = 0;
  double rtol = 0;
  // Elements below the limit are of another order than the rest, and have their own atol.
  double tiny_limit = 0;
  double tiny_atol = 0;
  // With `by_change`, it is allowed no more than change_atol + change_rtol * |want - initial|.
  bool by_change = false;
  double change_atol = 0;
  double change_rtol = 0;
  // It is never allowed less than least_rtol * |want|.
  double least_rtol = 0;

  // For the decoys: the relative error that rounding alone explains, and the median magnitude.
  double few_ulps = 0;
  double median = 0;
};

// The tolerance for the right output `want`. `factor` scales the terms that the manifest does not
// state. `initial` is read only for an `inout` buffer.
Tolerance ToleranceOf(const worker::BufferSetup& setup, double factor, const Contents& want,
                      const Contents& initial);

// Whether the buffer holds nothing but NaN.
bool IsAllNan(const v1::Buffer& layout, const Contents& contents);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_TOLERANCE_H_
