// The instructions of NVIDIA GPUs since Ampere that CUDA C++ cannot express. A pair is two
// bfloat16s in 32 bits, and a chunk is eight of them.

#pragma once

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;

// What every strategy makes of a finished sum. An activation would go here, and in the reference.
__device__ inline float finish(float sum, float bias) { return sum + bias; }

__device__ inline unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__device__ inline unsigned round_to_pair(float first, float second) {
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
}

// Reads a chunk that nobody will read again, so that it displaces nothing from the first cache.
__device__ inline uint4 read_once(const void* from) {
  uint4 chunk;
  asm volatile("ld.global.nc.L1::no_allocate.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(chunk.x), "=r"(chunk.y), "=r"(chunk.z), "=r"(chunk.w)
               : "l"(from));
  return chunk;
}

// Starts to copy a chunk to shared memory, or zeros unless the source `exists`.
__device__ inline void copy_chunk(unsigned to, const bf16* from, bool exists) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(to), "l"(from), "r"(exists ? 16 : 0)
               : "memory");
}

// Makes a batch of the copies that this thread has started since the last batch.
__device__ inline void end_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most this many of the thread's batches are unfinished.
template <int pending>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

// The warp reads four 8 x 8 matrices; lane l gives the address of row l % 8 of matrix l / 8, and
// gets pair l % 4 of row l / 4 of each.
__device__ inline uint4 read_matrices(unsigned from) {
  uint4 pairs;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs.x), "=r"(pairs.y), "=r"(pairs.z), "=r"(pairs.w)
               : "r"(from)
               : "memory");
  return pairs;
}

// The warp adds a (16 x 16) times the transpose of b (8 x 16) to the sums. `a` holds its 8 x 8
// matrices column by column. Lane l holds columns 2 * (l % 4) and the next of the sums, in rows
// l / 4 and l / 4 + 8.
__device__ inline void multiply_add(uint4 a, uint2 b, float (&sums)[4]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}
