// The instructions of NVIDIA GPUs that OpenCL C cannot express. A wave is 32 work-items, its lanes.

// The value of the lane whose number differs from this one's by `bits`.
inline float swap_with_lane(float mine, int bits) {
  float theirs;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(theirs) : "f"(mine), "r"(bits));
  return theirs;
}

inline void add_atomically(__global float* to, float value) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(to), "f"(value) : "memory");
}
