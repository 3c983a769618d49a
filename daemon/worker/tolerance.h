// How far each element of an output may be from the right one.

#ifndef HONE_DAEMON_WORKER_TOLERANCE_H_
#define HONE_DAEMON_WORKER_TOLERANCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "hone/worker/worker.pb.h"
#include "runtime/backend.h"

namespace hone {

// Reads some of a buffer into `out`.
using Contents = std::function<void(int64_t offset_bytes, size_t size_bytes, std::byte* out)>;

// The tolerance for the right output `want`. `factor` scales the terms that the manifest does not
// state. `initial` is read only for an `inout` buffer.
runtime::Tolerance ToleranceOf(const worker::BufferSetup& setup, double factor,
                               const Contents& want, const Contents& initial);

// Whether the buffer holds nothing but NaN.
bool IsAllNan(const v1::Buffer& layout, const Contents& contents);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_TOLERANCE_H_
