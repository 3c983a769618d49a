// For CPUs. Each work-item streams through one contiguous chunk with wide vectors, and one
// work-item adds up the chunks' sums.
//
// CHUNKS  chunks for each compute unit
// SUMS    independent vector sums, which hide the latency of an addition

__kernel void chunk_sums(__global const float* x, __global float* partial, long n) {
  const long length = (n / (16 * get_global_size(0)) + 1) * 16;
  const long end = min(n, (long)(get_global_id(0) + 1) * length);
  long i = get_global_id(0) * length;
  float16 sums[SUMS] = {0};
  for (; i + 16 * SUMS <= end; i += 16 * SUMS) {
#pragma unroll
    for (int k = 0; k < SUMS; ++k) sums[k] += ((__global const float16*)(x + i))[k];
  }
#pragma unroll
  for (int k = 1; k < SUMS; ++k) sums[0] += sums[k];
  const float8 eight = sums[0].lo + sums[0].hi;
  const float4 four = eight.lo + eight.hi;
  float sum = (four.x + four.y) + (four.z + four.w);
  for (; i < end; ++i) sum += x[i];
  partial[get_global_id(0)] = sum;
}

__kernel void add_chunks(__global const float* partial, __global float* total, int count) {
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += partial[k];
  *total = sum;
}
