// The instructions of NVIDIA GPUs since Ampere that OpenCL C cannot express. A wave is 32
// work-items, its lanes; a pair is two halves in a uint, and a chunk is 16 bytes.

// A place in local memory, in bytes.
inline uint local_address(__local const void* p) { return (uint)(size_t)p; }

// Starts to copy a chunk, or writes zeros and reads nothing unless the source `exists`.
inline void copy_chunk(uint to, __global const half* from, int exists) {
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

// The wave reads four 8 x 8 matrices; lane l gives the address of row l % 8 of matrix l / 8, and
// gets pair l % 4 of row l / 4 of each.
inline void read_matrices(uint from, uint* pairs) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
               : "r"(from)
               : "memory");
}

inline void read_matrices_transposed(uint from, uint* pairs) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
               : "r"(from)
               : "memory");
}

// The wave adds a (16 x 16) times b (16 x 8) to the sums. Lane l holds columns 2 * (l % 4) and the
// next, of rows l / 4 and l / 4 + 8.
inline void multiply_add(const uint* a, const uint* b, float* sums) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

inline uint round_to_pair(float first, float second) {
  uint pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
}

// The value of the lane whose number differs from this one's by `bits`.
inline uint swap_with_lane(uint mine, int bits) {
  uint theirs;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(theirs) : "r"(mine), "r"(bits));
  return theirs;
}
