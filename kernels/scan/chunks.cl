// For CPUs. Each work-item adds up one contiguous chunk with wide vectors. In a second launch it
// scans that chunk, 16 floats at a time within a register, from the earlier chunks' sums.
//
// CHUNKS  chunks for each compute unit

inline long chunk_length(long n) { return (n / (16 * get_global_size(0)) + 1) * 16; }

inline float16 scan_vector(float16 v) {
  v += (float16)(0.0f, v.s01234567, v.s89ab, v.scd, v.se);
  v += (float16)((float2)0, v.s01234567, v.s89ab, v.scd);
  v += (float16)((float4)0, v.s01234567, v.s89ab);
  return v + (float16)((float8)0, v.s01234567);
}

__kernel void sum_chunks(__global const float* x, __global float* partial, long n) {
  const long length = chunk_length(n), end = min(n, (long)(get_global_id(0) + 1) * length);
  long i = get_global_id(0) * length;
  float16 sums = 0;
  for (; i + 16 <= end; i += 16) sums += *(__global const float16*)(x + i);
  float sum = scan_vector(sums).sf;
  for (; i < end; ++i) sum += x[i];
  partial[get_global_id(0)] = sum;
}

__kernel void scan_chunks(__global const float* x, __global const float* partial, __global float* y,
                          long n) {
  const long length = chunk_length(n), end = min(n, (long)(get_global_id(0) + 1) * length);
  long i = get_global_id(0) * length;
  float sum = 0;
  for (int chunk = 0; chunk < get_global_id(0); ++chunk) sum += partial[chunk];
  for (; i + 16 <= end; i += 16) {
    const float16 scanned = scan_vector(*(__global const float16*)(x + i));
    *(__global float16*)(y + i) = scanned + sum;
    sum += scanned.sf;
  }
  for (; i < end; ++i) y[i] = sum += x[i];
}
