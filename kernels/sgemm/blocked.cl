// A work-group computes a BM x BN block of c, staging BK-deep slices of a and b in local memory,
// and each work-item keeps TM x TN sums in registers. The next slice is fetched into registers
// while this one is multiplied. With SPLITS > 1, that many groups share the depth of each block.
//
// WG_M, WG_N  the work-group's rows and columns of work-items
// TM, TN      a work-item's rows and columns of c, in runs of four
// BK          a slice's depth
// LANES_N     of each 32 consecutive work-items, how many lie side by side
// STAGES      slices in local memory: with 2, one barrier a slice is enough
// PAD         spare floats in each row of a's slice, against bank conflicts
// UNROLL      steps of a slice that are unrolled
// BY_COLUMN   whether the sums are updated column by column, which changes register banks
// ALIGNED     whether n and k are multiples of four, so that accesses can be 16 bytes wide

#ifndef SPLITS
#define SPLITS 1
#endif
#define BM (WG_M * TM)
#define BN (WG_N * TN)
#define ITEMS (WG_M * WG_N)
#define LANES_M (32 / LANES_N)
#define A_QUADS (BM * BK / 4)
#define B_QUADS (BN * BK / 4)
#define A_SHARE ((A_QUADS + ITEMS - 1) / ITEMS)
#define B_SHARE ((B_QUADS + ITEMS - 1) / ITEMS)

// The four floats at p, of which the first `count` exist; the rest read as zero.
inline float4 load_quad(__global const float* p, int count) {
#if ALIGNED
  return count > 0 ? *(__global const float4*)p : (float4)0;
#else
  return (float4)(count > 0 ? p[0] : 0, count > 1 ? p[1] : 0, count > 2 ? p[2] : 0,
                  count > 3 ? p[3] : 0);
#endif
}

inline void store_quad(__global float* p, int count, float4 quad) {
#if ALIGNED
  if (count > 0) *(__global float4*)p = quad;
#else
  if (count > 0) p[0] = quad.x;
  if (count > 1) p[1] = quad.y;
  if (count > 2) p[2] = quad.z;
  if (count > 3) p[3] = quad.w;
#endif
}

__kernel __attribute__((reqd_work_group_size(WG_N, WG_M, 1))) void blocked(
    __global const float* restrict a, __global const float* restrict b, __global float* restrict c,
    int m, int n, int k) {
  __local float4 a_slice[STAGES][BK][(BM + PAD) / 4];  // Transposed.
  __local float4 b_slice[STAGES][BK][BN / 4];

  const int item = get_local_id(1) * WG_N + get_local_id(0);
  const int block_row = get_group_id(1) * BM, block_col = get_group_id(0) * BN;
  const int wave = item / 32, lane = item % 32, waves_across = WG_N / LANES_N;
  const int quad_row = wave / waves_across * (LANES_M * TM / 4) + lane / LANES_N;
  const int quad_col = wave % waves_across * (LANES_N * TN / 4) + lane % LANES_N;

#if SPLITS > 1
  const long share = (k / (SPLITS * BK) + (k % (SPLITS * BK) != 0)) * BK;
  const int start = min((long)k, (long)get_group_id(2) * share);
  const int depth = min(share, (long)k - start);
  c += get_group_id(2) * m * n;
#else
  const int start = 0, depth = k;
#endif

  // The first slice is the short one, so the loop needs no test of the depth. Rows and columns
  // past the edge repeat valid ones; their sums are never stored.
  const int first_depth = depth > 0 ? (depth - 1) % BK + 1 : 0;
  __global const float* a_from[A_SHARE];
  __global const float* b_from[B_SHARE];
  int b_width[B_SHARE];
  float4 a_next[A_SHARE], b_next[B_SHARE];
#pragma unroll
  for (int s = 0; s < A_SHARE; ++s) {
    const int quad = (item + s * ITEMS) % A_QUADS, step = quad % (BK / 4) * 4;
    a_from[s] = a + (size_t)min(block_row + quad / (BK / 4), m - 1) * k + start + step;
    a_next[s] = load_quad(a_from[s], first_depth - step);
    a_from[s] += first_depth;
  }
#pragma unroll
  for (int s = 0; s < B_SHARE; ++s) {
    const int quad = (item + s * ITEMS) % B_QUADS, step = quad / (BN / 4);
    const int col = min(block_col + quad % (BN / 4) * 4, (n - 1) & ~3);
    b_width[s] = ALIGNED ? 4 : n - col;
    b_from[s] = b + (size_t)(start + step) * n + col;
    b_next[s] = load_quad(b_from[s], step < first_depth ? b_width[s] : 0);
    b_from[s] += (size_t)first_depth * n;
  }

  float sums[TM][TN] = {{0}};
  int stage = 0;
  int left = depth - first_depth;
  do {
#pragma unroll
    for (int s = 0; s < A_SHARE; ++s) {
      const int quad = item + s * ITEMS;
      if (A_QUADS % ITEMS != 0 && quad >= A_QUADS) continue;
      __local float* to = (__local float*)a_slice[stage][quad % (BK / 4) * 4] + quad / (BK / 4);
      to[0] = a_next[s].x;
      to[BM + PAD] = a_next[s].y;
      to[2 * (BM + PAD)] = a_next[s].z;
      to[3 * (BM + PAD)] = a_next[s].w;
    }
#pragma unroll
    for (int s = 0; s < B_SHARE; ++s) {
      const int quad = item + s * ITEMS;
      if (B_QUADS % ITEMS != 0 && quad >= B_QUADS) continue;
      b_slice[stage][quad / (BN / 4)][quad % (BN / 4)] = b_next[s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (left > 0) {
#pragma unroll
      for (int s = 0; s < A_SHARE; ++s) {
        a_next[s] = load_quad(a_from[s], 4);
        a_from[s] += BK;
      }
#pragma unroll
      for (int s = 0; s < B_SHARE; ++s) {
        b_next[s] = load_quad(b_from[s], b_width[s]);
        b_from[s] += (size_t)BK * n;
      }
    }

    for (int base = 0; base < BK; base += UNROLL) {
#pragma unroll
      for (int step = base; step < base + UNROLL; ++step) {
        float x[TM], y[TN];
#pragma unroll
        for (int i = 0; i < TM / 4; ++i) {
          vstore4(a_slice[stage][step][quad_row + i * LANES_M], i, x);
        }
#pragma unroll
        for (int j = 0; j < TN / 4; ++j) {
          vstore4(b_slice[stage][step][quad_col + j * LANES_N], j, y);
        }
#pragma unroll
        for (int t = 0; t < TM * TN; ++t) {
          const int i = BY_COLUMN ? t % TM : t / TN, j = BY_COLUMN ? t / TM : t % TN;
          sums[i][j] += x[i] * y[j];
        }
      }
    }
#if STAGES == 1
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    stage ^= 1;
#endif
    left -= BK;
  } while (left >= 0);

#pragma unroll
  for (int i = 0; i < TM; ++i) {
    const int row = block_row + (quad_row + i / 4 * LANES_M) * 4 + i % 4;
#pragma unroll
    for (int j = 0; j < TN; j += 4) {
      const int col = block_col + (quad_col + j / 4 * LANES_N) * 4;
      store_quad(c + (size_t)row * n + col, row < m ? n - col : 0,
                 (float4)(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]));
    }
  }
}

#if SPLITS > 1
__kernel void add_splits(__global const float* splits, __global float* c, long count) {
  const long at = get_global_id(0);
  if (at >= count) return;
  float sum = 0;
  for (int split = 0; split < SPLITS; ++split) sum += splits[split * count + at];
  c[at] = sum;
}
#endif
