#ifndef HONE_CORE_BASE_WORKLOAD_LIMITS_H_
#define HONE_CORE_BASE_WORKLOAD_LIMITS_H_

// The limits on a workload that several folders apply. docs/reference/manifest.md lists them for
// users. This header needs only the standard library, so that the OpenCL layer can include it.

#include <cstddef>
#include <cstdint>

namespace hone {

inline constexpr int64_t kMaxTextFileBytes = int64_t{1} << 20;
inline constexpr size_t kMaxFileCount = 256;
inline constexpr size_t kMaxPathBytes = 255;
// The most items of one kind, such as sizes, strategies or arguments, that a manifest may list.
inline constexpr size_t kMaxItems = 256;
// The most parameters that one strategy may have.
inline constexpr size_t kMaxParameters = 64;
// The most values that all parameters together may have, which take about 100 MB.
inline constexpr int64_t kMaxParameterValues = int64_t{1} << 22;
inline constexpr int64_t kMaxStructBytes = 4096;
// The most launches that one run may have, counting each step of a repeated one.
inline constexpr int64_t kMaxLaunches = 4096;

}  // namespace hone

#endif  // HONE_CORE_BASE_WORKLOAD_LIMITS_H_
