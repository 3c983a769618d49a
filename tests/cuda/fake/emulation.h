#ifndef HONE_TESTS_CUDA_FAKE_EMULATION_H_
#define HONE_TESTS_CUDA_FAKE_EMULATION_H_

// Lets plain CUDA kernels run on the host: one block at a time, with a fiber for each thread that
// waits at a barrier. It includes little, since it is compiled with every kernel.

#include <ucontext.h>

#include "image.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define assert(test) ((test) ? void() : __trap())

struct uint3 {
  unsigned x, y, z;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

static uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace fake {

struct Trap {};

struct Fiber {
  ucontext_t context;
  bool has_ended;
  char stack[16 << 10];
};

alignas(16) static char dynamic_shared[256 << 10];
static Fiber fibers[1024];
static Fiber* running;
static ucontext_t scheduler;
static const FakeLaunch* launch;
static bool has_trapped;

static void RunThread() {
  try {
    launch->kernel->call(launch->kernel->address, launch->values);
  } catch (const Trap&) {
    has_trapped = true;
  }
  running->has_ended = true;
}

static void RunBlock() {
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  for (bool is_first = true, has_more = true; has_more && !has_trapped; is_first = false) {
    has_more = false;
    for (unsigned k = 0; k < count; ++k) {
      threadIdx = {k % blockDim.x, k / blockDim.x % blockDim.y, k / blockDim.x / blockDim.y};
      running = &fibers[k];
      // If the first thread has met no barrier, the others need no fibers.
      if (is_first && k > 0 && fibers[0].has_ended) {
        RunThread();
        continue;
      }
      if (is_first) {
        getcontext(&running->context);
        running->context.uc_stack = {running->stack, 0, sizeof running->stack};
        running->context.uc_link = &scheduler;
        running->has_ended = false;
        makecontext(&running->context, RunThread, 0);
      }
      if (!running->has_ended) swapcontext(&scheduler, &running->context);
      has_more = has_more || !running->has_ended;
    }
  }
}

template <size_t... k>
struct Caller {
  template <typename... T>
  static void Call(void* kernel, void** values) {
    reinterpret_cast<void (*)(T...)>(kernel)(*static_cast<T*>(values[k])...);
  }
};

template <typename... T>
FakeEntry EntryOf(const char* name, int registers, int shared_bytes, void (*kernel)(T...)) {
  static const size_t sizes[] = {sizeof(T)..., 0};
  return {name,
          registers,
          shared_bytes,
          reinterpret_cast<void*>(kernel),
          0,
          sizes,
          &Caller<__integer_pack(sizeof...(T))...>::template Call<T...>};
}

template <typename T>
FakeEntry EntryOf(const char* name, int /*registers*/, int /*shared_bytes*/, T* variable) {
  return {name, 0, 0, variable, sizeof(T), nullptr, nullptr};
}

}  // namespace fake

extern "C" bool FakeRun(const FakeLaunch* launch) {
  fake::launch = launch;
  gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]};
  blockDim = {launch->block[0], launch->block[1], launch->block[2]};
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) fake::RunBlock();
    }
  }
  return !fake::has_trapped;
}

inline void __trap() { throw fake::Trap(); }
inline void __syncthreads() { swapcontext(&fake::running->context, &fake::scheduler); }

template <typename T>
T atomicAdd(T* place, T value) {
  return (*place += value) - value;
}
template <typename T>
T atomicMax(T* place, T value) {
  const T old = *place;
  if (value > old) *place = value;
  return old;
}

#define __int_as_float(x) __builtin_bit_cast(float, static_cast<int>(x))
#define __uint_as_float(x) __builtin_bit_cast(float, static_cast<unsigned>(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
#define __dadd_rn(a, b) ((a) + (b))
#define __dmul_rn(a, b) ((a) * (b))
#define isnan __builtin_isnan
#define isfinite __builtin_isfinite
#define fabs __builtin_fabs
#define fmin __builtin_fmin
#define fmax __builtin_fmax

#endif  // HONE_TESTS_CUDA_FAKE_EMULATION_H_
