#include "runtime/cuda/standard_headers.h"

#include <array>

namespace hone::runtime::cuda {
namespace {

// The toolkit's headers bring these with them under nvcc.
constexpr const char* kSmallIntegers = R"(#pragma once
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
)";

constexpr const char* kIntegers = R"(#pragma once
#include <cuda_runtime.h>
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
namespace std {
using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t;
using ::size_t; using ::ptrdiff_t;
}
#ifndef INT8_MAX
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#endif
#ifndef SIZE_MAX
#define SIZE_MAX 18446744073709551615ul
#endif
#ifndef INT32_MAX
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807ll
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ull
#endif
)";

constexpr const char* kLimits = R"(#pragma once
#ifndef INT_MAX
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#endif
)";

constexpr const char* kFloats = R"(#pragma once
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e38f
#define FLT_MIN 1.17549435e-38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MAX 1.7976931348623157e308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
)";

constexpr const char* kMath = R"(#pragma once
#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_LN10 2.30258509299404568402
#define M_LOG10E 0.43429448190325182765
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#endif
namespace std {
using ::abs; using ::fabs; using ::fmin; using ::fmax; using ::fma; using ::fmod; using ::copysign;
using ::sqrt; using ::cbrt; using ::hypot; using ::pow; using ::exp; using ::exp2; using ::expm1;
using ::log; using ::log2; using ::log10; using ::log1p; using ::sin; using ::cos; using ::tan;
using ::asin; using ::acos; using ::atan; using ::atan2; using ::sinh; using ::cosh; using ::tanh;
using ::erf; using ::erfc; using ::lgamma; using ::tgamma; using ::floor; using ::ceil;
using ::round; using ::trunc; using ::rint; using ::nearbyint; using ::ldexp; using ::frexp;
using ::isnan; using ::isinf; using ::isfinite; using ::signbit;
}
)";

// The toolkit has these parts of the C++ library, under other names.
#define HONE_FROM_TOOLKIT(name) \
  {name, "#include <cuda/std/" name ">\nnamespace std { using namespace ::cuda::std; }\n"}

// The whole of cub.cuh has code for the host too.
constexpr const char* kCub = R"(#pragma once
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
)";

constexpr const char* kDriverTypes = R"(#pragma once
#include <stdint.h>
typedef struct alignas(128) CUtensorMap_st { unsigned long long opaque[16]; } CUtensorMap;
)";

// NVRTC has the functions of the empty ones built in.
constexpr auto kStandardHeaders = std::to_array<HeaderText>({
    {"stdint.h", kIntegers},
    {"cstdint", "#include <stdint.h>\n"},
    {"inttypes.h", "#include <stdint.h>\n"},
    {"limits.h", kLimits},
    {"climits", "#include <limits.h>\n"},
    {"float.h", kFloats},
    {"cfloat", "#include <float.h>\n"},
    {"math.h", kMath},
    {"cmath", "#include <math.h>\n"},
    {"cuda.h", kDriverTypes},
    {"assert.h", ""},
    {"cassert", ""},
    {"stddef.h", ""},
    {"cstddef", "#include <stdint.h>\n"},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
    {"cuda_runtime.h", kSmallIntegers},
    {"device_launch_parameters.h", ""},
    {"cudaTypedefs.h", "#include <cuda.h>\n"},
    {"cub/cub.cuh", kCub},
    {"algorithm", "namespace std { using ::min; using ::max; }\n"},
    HONE_FROM_TOOLKIT("array"),
    HONE_FROM_TOOLKIT("limits"),
    HONE_FROM_TOOLKIT("type_traits"),
});

#undef HONE_FROM_TOOLKIT

}  // namespace

std::span<const HeaderText> StandardHeaders() { return kStandardHeaders; }

}  // namespace hone::runtime::cuda
