// Quad number `at` of a vector of n floats; floats past the end read as zero.
inline float4 load_quad(__global const float* x, long at, long n) {
  const long count = n - 4 * at;
  x += 4 * at;
  if (count >= 4) return *(__global const float4*)x;
  return (float4)(count > 0 ? x[0] : 0, count > 1 ? x[1] : 0, count > 2 ? x[2] : 0, 0);
}

inline void store_quad(__global float* y, long at, long n, float4 quad) {
  const long count = n - 4 * at;
  y += 4 * at;
  if (count >= 4) {
    *(__global float4*)y = quad;
  } else {
    if (count > 0) y[0] = quad.x;
    if (count > 1) y[1] = quad.y;
    if (count > 2) y[2] = quad.z;
  }
}

inline float4 scan_quad(float4 quad) {
  quad.y += quad.x;
  quad.z += quad.y;
  quad.w += quad.z;
  return quad;
}
