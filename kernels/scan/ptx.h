// The instructions of NVIDIA GPUs that OpenCL C cannot express. A wave is 32 work-items, its lanes.

inline float from_lane(float mine, int lane) {
  float theirs;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(theirs) : "f"(mine), "r"(lane));
  return theirs;
}

// The value of the lane `distance` before this one, or zero if there is none.
inline float from_earlier_lane(float mine, int distance) {
  float theirs;
  asm volatile("{ .reg .pred p; shfl.sync.up.b32 %0|p, %1, %2, 0, -1; selp.f32 %0, %0, 0.0, p; }"
               : "=f"(theirs)
               : "f"(mine), "r"(distance));
  return theirs;
}

// A bit for each lane whose `vote` is not zero.
inline uint ballot(int vote) {
  uint votes;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "=r"(votes)
               : "r"(vote));
  return votes;
}

// Indivisible accesses that the other work-groups of a launch see.
inline ulong observe(__global const ulong* from) {
  ulong value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}

inline void publish(__global ulong* to, ulong value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

inline void sleep_for(uint nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }
