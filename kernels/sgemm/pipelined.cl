// For NVIDIA GPUs. A work-group computes a BM x BN block of c from a ring of slices in local
// memory, which asynchronous copies refill while the work-items multiply. Each work-item reads the
// operands of its next step during this one. Groups along the third dimension share the depth.
//
// BM, BN   a work-group's rows and columns of c
// TM, TN   a work-item's rows and columns of c, in runs of four
// TEAMS    teams in a group, each with sums for the whole block: more waves for a small block
// STAGES   slices in the ring
// LANES_N  of a wave's 32 work-items, how many lie side by side
// ORDER    the sums are updated by rows (0, 2) or by columns (1, 3); 2 and 3 turn at each end

#include "ptx.h"

#define STEPS 8  // A team's share of a slice's depth.
#define BK (TEAMS * STEPS)
#define TEAM_ITEMS (BM / TM * (BN / TN))
#define ITEMS (TEAMS * TEAM_ITEMS)
#define LANES_M (32 / LANES_N)
// A slice holds a, transposed, and then b. The spare quad spreads a's copies over the banks.
#define A_PITCH (BM / 4 + 1)
#define B_PITCH (BN / 4)
#define SLICE_QUADS (BK * (A_PITCH + B_PITCH))
#define SLICE_BYTES (16 * SLICE_QUADS)
#define RING_QUADS (STAGES * SLICE_QUADS)
#define EXCHANGE_QUADS (TEAMS > 1 ? ITEMS * TN / 4 : 0)
// Eight work-items copy neighbouring floats of one row of a.
#define A_ROWS (BM * 8 / ITEMS)
#define B_ROWS (BK * B_PITCH / ITEMS)
#define B_ROW_GAP (ITEMS / B_PITCH)

// One work-item's part in copying the slices.
typedef struct {
  __global const float* a[A_ROWS];
  __global const float* b[B_ROWS];
  uint a_to, b_to;
  int a_step, b_step;
} Copier;

// Starts to copy the next `depth` steps, with zeros after them, to the slice `offset` bytes into
// the ring. Unless they are `wanted` it copies only zeros, which spares the main loop a branch.
inline void copy_slice(Copier* copier, uint offset, int depth, bool wanted, int n) {
#pragma unroll
  for (int r = 0; r < A_ROWS; ++r) {
#pragma unroll
    for (int step = 0; step < BK; step += 8) {
      copy_float(copier->a_to + offset + 16 * A_PITCH * step + 4 * (ITEMS / 8) * r,
                 copier->a[r] + step, wanted && (depth == BK || copier->a_step + step < depth));
    }
    copier->a[r] += depth;
  }
#pragma unroll
  for (int r = 0; r < B_ROWS; ++r) {
    copy_quad(copier->b_to + offset + 16 * ITEMS * r, copier->b[r],
              wanted && (depth == BK || copier->b_step + r * B_ROW_GAP < depth));
    copier->b[r] += (size_t)depth * n;
  }
  end_batch();
}

inline void read_step(uint a_from, uint b_from, int step, float* x, float* y) {
#pragma unroll
  for (int i = 0; i < TM / 4; ++i) {
    vstore4(read_quad(a_from + 16 * (step * A_PITCH + i * LANES_M)), i, x);
  }
#pragma unroll
  for (int j = 0; j < TN / 4; ++j) {
    vstore4(read_quad(b_from + 16 * (step * B_PITCH + j * LANES_N)), j, y);
  }
}

inline void multiply_step(const float* x, const float* y, float sums[TM][TN]) {
#pragma unroll
  for (int t = 0; t < TM * TN; ++t) {
    const int length = ORDER % 2 ? TM : TN, line = t / length;
    const int along = ORDER >= 2 && line % 2 ? length - 1 - t % length : t % length;
    const int i = ORDER % 2 ? along : line, j = ORDER % 2 ? line : along;
    sums[i][j] += x[i] * y[j];
  }
}

__kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void pipelined(
    __global const float* restrict a, __global const float* restrict b, __global float* restrict c,
    int m, int n, int k) {
  // Aligned, since a wave's copies are slower when they straddle the lines of local memory.
  __local float4 ring[RING_QUADS > EXCHANGE_QUADS ? RING_QUADS : EXCHANGE_QUADS]
      __attribute__((aligned(128)));

  const uint item = get_local_id(0), team = TEAMS > 1 ? item / TEAM_ITEMS : 0;
  const uint wave = item % TEAM_ITEMS / 32, lane = item % 32, waves_across = BN / TN / LANES_N;
  const int quad_row = wave / waves_across * (LANES_M * TM / 4) + lane / LANES_N;
  const int quad_col = wave % waves_across * (LANES_N * TN / 4) + lane % LANES_N;
  const int block_row = get_group_id(1) * BM, block_col = get_group_id(0) * BN;

  const uint split = get_group_id(2), splits = get_num_groups(2), all_slices = (k - 1) / BK + 1;
  const uint share = all_slices / splits, longer = all_slices % splits;
  const int slices = share + (split < longer), start = (split * share + min(split, longer)) * BK;
  c += (size_t)split * m * n;

  // Rows and columns past the edge repeat valid ones; their sums are never stored.
  Copier copier;
  copier.a_step = item % 8;
  copier.b_step = item / B_PITCH;
  copier.a_to = local_address(ring + copier.a_step * A_PITCH) + 4 * (item / 8);
  copier.b_to = local_address(ring + BK * A_PITCH + item);
#pragma unroll
  for (int r = 0; r < A_ROWS; ++r) {
    const int row = min(block_row + (int)(item + r * ITEMS) / 8, m - 1);
    copier.a[r] = a + (size_t)row * k + start + copier.a_step;
  }
#pragma unroll
  for (int r = 0; r < B_ROWS; ++r) {
    const int col = min(block_col + (int)(item % B_PITCH) * 4, n - 4);
    copier.b[r] = b + (size_t)(start + copier.b_step + r * B_ROW_GAP) * n + col;
  }

  // The first slice is the short one, so the loop needs no test of the depth.
  copy_slice(&copier, 0, min(BK, k - start - (slices - 1) * BK), true, n);
#pragma unroll
  for (int s = 1; s < STAGES - 1; ++s) copy_slice(&copier, s * SLICE_BYTES, BK, s < slices, n);

  // A slice's last step is multiplied after the next barrier, which hides the first reads there.
  const uint a_from = local_address(ring + team * STEPS * A_PITCH + quad_row);
  const uint b_from = local_address(ring + BK * A_PITCH + team * STEPS * B_PITCH + quad_col);
  float sums[TM][TN] = {{0}}, x[2][TM] = {{0}}, y[2][TN] = {{0}};
  uint offset = 0, spent = (STAGES - 1) * SLICE_BYTES;
#pragma unroll 1
  for (int left = slices; left > 0; --left) {
    AWAIT_BATCHES(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int step = 0; step < STEPS; ++step) {
      read_step(a_from + offset, b_from + offset, step, x[step % 2], y[step % 2]);
      if (step == 0) copy_slice(&copier, spent, BK, left >= STAGES, n);
      multiply_step(x[1 - step % 2], y[1 - step % 2], sums);
    }
    spent = offset;
    offset = offset == (STAGES - 1) * SLICE_BYTES ? 0 : offset + SLICE_BYTES;
  }
  multiply_step(x[1], y[1], sums);
  AWAIT_BATCHES(0);

#pragma unroll
  for (int i = 0; i < TM; ++i) {
    // Adding zero frees the sums from the store's register order, which causes bank conflicts.
    float4 quads[TN / 4];
#pragma unroll
    for (int j = 0; j < TN / 4; ++j) quads[j] = vload4(j, sums[i]) + 0.0f;
#if TEAMS > 1
    // The teams take turns to add up a row.
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int j = 0; j < TN / 4; ++j) ring[j * ITEMS + item] = quads[j];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (team != i % TEAMS) continue;
#pragma unroll
    for (int t = 0; t < TN / 4 * (TEAMS - 1); ++t) {
      const int j = t % (TN / 4), other = (i + 1 + t / (TN / 4)) % TEAMS;
      quads[j] += ring[j * ITEMS + other * TEAM_ITEMS + item % TEAM_ITEMS];
    }
#endif
    const int row = block_row + (quad_row + i / 4 * LANES_M) * 4 + i % 4;
#pragma unroll
    for (int j = 0; j < TN / 4; ++j) {
      const int col = block_col + (quad_col + j * LANES_N) * 4;
      if (row < m && col < n) *(__global float4*)(c + (size_t)row * n + col) = quads[j];
    }
  }
}

__kernel void add_splits(__global const float4* restrict splits, __global float4* restrict c,
                         long quads, int count) {
  const long at = get_global_id(0);
  if (at >= quads) return;
  float4 sum = 0;
#pragma unroll 16
  for (int split = 0; split < count; ++split) sum += splits[split * quads + at];
  c[at] = sum;
}
