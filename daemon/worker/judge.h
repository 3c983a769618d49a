// What a study's buffer should hold, and what to say when it does not, wherever it is kept.

#ifndef HONE_DAEMON_WORKER_JUDGE_H_
#define HONE_DAEMON_WORKER_JUDGE_H_

#include <cstddef>
#include <cstdint>
#include <functional>

#include "daemon/worker/inspector.h"
#include "daemon/workload/fill.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// Reads some of a buffer into `out`.
using Contents = std::function<void(int64_t offset_bytes, size_t size_bytes, std::byte* out)>;

Contents DeviceContents(const Context& context, const cl::Buffer& buffer);

// Requires a buffer that has a fill.
absl::StatusOr<Fill> FillOf(const worker::BufferSetup& setup, const Sizes& sizes,
                            const v1::Device& device, uint64_t seed);

// Throws a Fault if the reference has left only NaN in `want`.
Tolerance ToleranceOf(const worker::BufferSetup& setup, const Contents& want);

// Throws an INPUT_MODIFIED Fault if there is a difference.
void JudgeInput(const v1::Buffer& layout, const Difference& difference, const Contents& got,
                const Contents& initial);

// Adds the output's error to the reply, or sets WRONG_RESULT there.
void JudgeOutput(const v1::Buffer& layout, const Tolerance& tolerance, const Difference& difference,
                 const Contents& got, const Contents& want, worker::Reply& reply);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_JUDGE_H_
