// On NVIDIA GPUs: the value of the work-item, in this wave of 32, whose number differs by `bits`.
inline float swap_with_lane(float mine, int bits) {
  float theirs;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(theirs) : "f"(mine), "r"(bits));
  return theirs;
}
