// A weighted sum of each element's neighbours in its column, which a second pass stores in place.

__kernel void sum(__global const int* x, __global const int* weights, __global int* sums,
                  int reach) {
  const int col = get_global_id(0), cols = get_global_size(0);
  const int row = get_global_id(1), rows = get_global_size(1);
  int total = 0;
  for (int d = -reach; d <= reach; ++d) {
    total += weights[d + reach] * x[clamp(row + d, 0, rows - 1) * cols + col];
  }
  sums[row * cols + col] = total;
}

__kernel void store(__global const int* sums, __global int* x) {
  x[get_global_id(0)] = sums[get_global_id(0)];
}
