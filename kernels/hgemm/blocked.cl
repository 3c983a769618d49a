// A work-group computes a block of c, widening BK-deep slices of a and b to floats in local memory,
// and each work-item keeps TM x TN sums in registers. It needs no half arithmetic.
//
// WG_M, WG_N  the work-group's rows and columns of work-items
// TM, TN      a work-item's rows and columns of c, in runs of four
// BK          a slice's depth

#define BM (WG_M * TM)
#define BN (WG_N * TN)
#define ITEMS (WG_M * WG_N)

// Four neighbours in a row of a matrix; those past an edge read as zero.
inline float4 load_quad(__global const half* matrix, int rows, int cols, int row, int col) {
  const int count = row < rows ? cols - col : 0;
  __global const half* from = matrix + (size_t)row * cols + col;
  if (count >= 4) return cols % 4 == 0 ? vloada_half4(0, from) : vload_half4(0, from);
  return (float4)(count > 0 ? vload_half(0, from) : 0, count > 1 ? vload_half(1, from) : 0,
                  count > 2 ? vload_half(2, from) : 0, 0);
}

__kernel __attribute__((reqd_work_group_size(WG_N, WG_M, 1))) void blocked(
    __global const half* restrict a, __global const half* restrict b, __global half* restrict c,
    int m, int n, int k) {
  __local float4 a_slice[BK][BM / 4 + 1];  // Transposed.
  __local float4 b_slice[BK][BN / 4];
  const int across = get_local_id(0), down = get_local_id(1), item = down * WG_N + across;
  const int block_row = get_group_id(1) * BM, block_col = get_group_id(0) * BN;

  float4 sums[TM][TN / 4] = {{0}};
  for (int start = 0; start < k; start += BK) {
    for (int quad = item; quad < BM * BK / 4; quad += ITEMS) {
      const int row = quad / (BK / 4), step = quad % (BK / 4) * 4;
      const float4 loaded = load_quad(a, m, k, block_row + row, start + step);
      ((__local float*)a_slice[step])[row] = loaded.x;
      ((__local float*)a_slice[step + 1])[row] = loaded.y;
      ((__local float*)a_slice[step + 2])[row] = loaded.z;
      ((__local float*)a_slice[step + 3])[row] = loaded.w;
    }
    for (int quad = item; quad < BN * BK / 4; quad += ITEMS) {
      const int step = quad / (BN / 4), col = quad % (BN / 4);
      b_slice[step][col] = load_quad(b, k, n, start + step, block_col + 4 * col);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < BK; ++step) {
      float x[TM];
#pragma unroll
      for (int i = 0; i < TM / 4; ++i) vstore4(a_slice[step][down + i * WG_M], i, x);
#pragma unroll
      for (int t = 0; t < TM * TN / 4; ++t) {
        sums[t % TM][t / TM] += x[t % TM] * b_slice[step][across + t / TM * WG_N];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int t = 0; t < TM * TN / 4; ++t) {
    const int i = t % TM, j = t / TM;
    const int row = block_row + (down + i / 4 * WG_M) * 4 + i % 4;
    const int col = block_col + (across + j * WG_N) * 4, count = row < m ? n - col : 0;
    __global half* to = c + (size_t)row * n + col;
    if (count >= 4) {
      vstore_half4(sums[i][j], 0, to);
    } else {
      if (count > 0) vstore_half(sums[i][j].x, 0, to);
      if (count > 1) vstore_half(sums[i][j].y, 1, to);
      if (count > 2) vstore_half(sums[i][j].z, 2, to);
    }
  }
}
