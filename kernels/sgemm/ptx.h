// Copies from global to local memory that bypass the registers, on NVIDIA GPUs since Ampere.

// A place in local memory, in bytes.
inline uint local_address(__local const void* p) { return (uint)(size_t)p; }

// Unlike a plain load, this one stays where it is written: ahead of its use.
inline float4 read_quad(uint from) {
  float x, y, z, w;
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(x), "=f"(y), "=f"(z), "=f"(w)
               : "r"(from)
               : "memory");
  return (float4)(x, y, z, w);
}

// Each starts a copy, or writes zeros and reads nothing unless the source `exists`.
inline void copy_float(uint to, __global const float* from, int exists) {
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], 4, p; }"
               :
               : "r"(to), "l"(from), "r"(exists)
               : "memory");
}

inline void copy_quad(uint to, __global const float* from, int exists) {
  asm volatile(
      "{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }"
      :
      : "r"(to), "l"(from), "r"(exists)
      : "memory");
}

// Makes a batch of the copies that this work-item has started since the last batch.
inline void end_batch(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most `pending` of this work-item's batches, a constant, are unfinished.
#define AWAIT_BATCHES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")
