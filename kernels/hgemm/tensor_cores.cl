// For NVIDIA GPUs. A work-group computes a BM x BN block of c from a ring of slices in local
// memory, which asynchronous copies refill. Each wave multiplies its part on the tensor cores, 16
// deep a step, and reads the operands of its next step during this one.
//
// BM, BN  a work-group's rows and columns of c
// WM, WN  a wave's rows and columns of c
// BK      a slice's depth
// STAGES  slices in the ring
// BAND    rows of blocks that consecutive groups walk down first, to share more of the cache

#include "ptx.h"

#define ITEMS (32 * (BM / WM) * (BN / WN))
#define STEPS (BK / 16)
// Rows are counted in chunks of eight halves. A slice holds a, and then b.
#define A_PITCH (BK / 8)
#define B_PITCH (BN / 8)
#define A_BYTES (2 * BM * BK)
#define SLICE_BYTES (A_BYTES + 2 * BK * BN)
#define RING_BYTES (STAGES * SLICE_BYTES)
#define A_COPIES (BM * A_PITCH / ITEMS)
#define B_COPIES (BK * B_PITCH / ITEMS)

// Where a chunk lies in a slice. Each row's chunks are permuted, so that the same chunk of eight
// consecutive rows covers all the banks.
inline uint a_place(uint row, uint chunk) {
  return 16 * (row * A_PITCH + (chunk ^ (row * A_PITCH / 8 % A_PITCH)));
}

inline uint b_place(uint row, uint chunk) {
  return A_BYTES + 16 * (row * B_PITCH + (chunk ^ (row % 8)));
}

// Copies that straddle the 128-byte lines of local memory run at half speed, and the best rings
// leave no room to align them. So the ring starts at the line that its `memory` starts in, and the
// chunks that then fall before the memory go to its end. They all belong to a's first rows.
inline uint wrap(uint address, uint memory) {
  return address < memory ? address + RING_BYTES : address;
}

// Starts to copy the next `depth` columns of a and rows of b to a slice, with zeros after them.
// Unless they are `wanted` it copies only zeros, which spares the main loop a branch.
inline void copy_slice(__global const half** a_from, __global const half** b_from, uint memory,
                       uint slice, int depth, bool wanted, int n) {
  const uint item = get_local_id(0);
#pragma unroll
  for (int s = 0; s < A_COPIES; ++s) {
    const uint chunk = item % A_PITCH;
    const uint to = slice + a_place(item / A_PITCH, chunk) + 16 * ITEMS * s;
    copy_chunk(s == 0 ? wrap(to, memory) : to, a_from[s],
               wanted && (depth == BK || 8 * chunk < depth));
    a_from[s] += depth;
  }
#pragma unroll
  for (int s = 0; s < B_COPIES; ++s) {
    const uint row = item / B_PITCH + s * (ITEMS / B_PITCH);
    copy_chunk(slice + b_place(row, item % B_PITCH), b_from[s],
               wanted && (depth == BK || row < depth));
    b_from[s] += (size_t)depth * n;
  }
  end_batch();
}

// A step's operands, in tiles of 16 x 16.
typedef struct {
  uint a[WM / 16][4], b[WN / 16][4];
} Operands;

inline void read_step(uint memory, uint slice, int step, uint wave_row, uint wave_col,
                      Operands* operands) {
  const uint row = get_local_id(0) % 16, chunk = get_local_id(0) % 32 / 16;
#pragma unroll
  for (int i = 0; i < WM / 16; ++i) {
    const uint from = slice + a_place(wave_row + row, 2 * step + chunk) + 32 * BK * i;
    read_matrices(i == 0 ? wrap(from, memory) : from, operands->a[i]);
  }
#pragma unroll
  for (int j = 0; j < WN / 16; ++j) {
    read_matrices_transposed(slice + b_place(row, wave_col / 8 + 2 * j + chunk) + 32 * BN * step,
                             operands->b[j]);
  }
}

inline void multiply_step(const Operands* operands, float sums[WM / 16][WN / 8][4]) {
#pragma unroll
  for (int t = 0; t < WM / 16 * (WN / 8); ++t) {
    const int i = t / (WN / 8), j = i % 2 ? WN / 8 - 1 - t % (WN / 8) : t % (WN / 8);
    multiply_add(operands->a[i], operands->b[j / 2] + j % 2 * 2, sums[i][j]);
  }
}

// Four neighbouring lanes each hold a pair of four chunks; afterwards each holds one whole chunk.
inline uint4 gather_chunk(uint4 pairs, uint lane) {
  const uint first = swap_with_lane(lane & 1 ? pairs.x : pairs.y, 1);
  const uint second = swap_with_lane(lane & 1 ? pairs.z : pairs.w, 1);
  pairs = lane & 1 ? (uint4)(first, pairs.y, second, pairs.w)
                   : (uint4)(pairs.x, first, pairs.z, second);
  const uint2 sent = lane & 2 ? pairs.lo : pairs.hi;
  const uint2 got = (uint2)(swap_with_lane(sent.x, 2), swap_with_lane(sent.y, 2));
  return lane & 2 ? (uint4)(got, pairs.hi) : (uint4)(pairs.lo, got);
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void tensor_cores(
    __global const half* restrict a, __global const half* restrict b, __global half* restrict c,
    int m, int n, int k) {
  __local uint4 chunks[RING_BYTES / 16];
  const uint memory = local_address(chunks), ring = memory / 128 * 128;
  const uint item = get_local_id(0), lane = item % 32;
  const uint wave_row = item / 32 / (BN / WN) * WM, wave_col = item / 32 % (BN / WN) * WN;

  const uint band = get_group_id(1) / BAND * BAND;
  const uint height = min((uint)BAND, (uint)get_num_groups(1) - band);
  const uint turn = (get_group_id(1) - band) * get_num_groups(0) + get_group_id(0);
  const int block_row = (band + turn % height) * BM, block_col = turn / height * BN;

  // Rows and columns past the edge repeat valid ones; their sums are never stored.
  __global const half *a_from[A_COPIES], *b_from[B_COPIES];
#pragma unroll
  for (int s = 0; s < A_COPIES; ++s) {
    const int row = min(block_row + (int)(item + s * ITEMS) / A_PITCH, m - 1);
    a_from[s] = a + (size_t)row * k + item % A_PITCH * 8;
  }
#pragma unroll
  for (int s = 0; s < B_COPIES; ++s) {
    const int col = min(block_col + (int)(item % B_PITCH) * 8, n - 8);
    b_from[s] = b + (size_t)((item + s * ITEMS) / B_PITCH) * n + col;
  }

  // The first slice is the short one, so the loop needs no test of the depth.
  const int slices = (k - 1) / BK + 1;
#pragma unroll
  for (int s = 0; s < STAGES; ++s) {
    const int depth = s == 0 ? (k - 1) % BK + 1 : BK;
    copy_slice(a_from, b_from, memory, ring + s * SLICE_BYTES, depth, s < slices, n);
  }
  AWAIT_BATCHES(STAGES - 1);
  barrier(CLK_LOCAL_MEM_FENCE);

  float sums[WM / 16][WN / 8][4] = {{{0}}};
  Operands operands[2];
  uint slice = ring;
  read_step(memory, slice, 0, wave_row, wave_col, &operands[0]);
#pragma unroll 1
  for (int left = slices; left > 0; --left) {
#pragma unroll
    for (int step = 0; step < STEPS; ++step) {
      if (step == STEPS - 1) {
        // The last step's operands are in registers, so after this the slice is free to refill.
        AWAIT_BATCHES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        copy_slice(a_from, b_from, memory, slice, BK, left > STAGES, n);
        slice = slice == ring + (STAGES - 1) * SLICE_BYTES ? ring : slice + SLICE_BYTES;
      }
      read_step(memory, slice, (step + 1) % STEPS, wave_row, wave_col, &operands[1 - step % 2]);
      multiply_step(&operands[step % 2], sums);
    }
  }
  AWAIT_BATCHES(0);

#pragma unroll
  for (int i = 0; i < WM / 8; ++i) {
#pragma unroll
    for (int j = 0; j < WN / 8; j += 4) {
      uint pairs[4];
#pragma unroll
      for (int p = 0; p < 4; ++p) {
        const float* two = sums[i / 2][j + p] + i % 2 * 2;
        pairs[p] = round_to_pair(two[0], two[1]);
      }
      const uint4 chunk = gather_chunk(vload4(0, pairs), lane);
      const int row = block_row + wave_row + 8 * i + lane / 4;
      const int col = block_col + wave_col + 8 * (j + lane % 4);
      if (row < m && col < n) *(__global uint4*)(c + (size_t)row * n + col) = chunk;
    }
  }
}
