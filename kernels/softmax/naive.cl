// Each work-item takes one row, in three passes: its largest value, its sum, and the result. The
// sum carries its rounding error along, so that a long row stays accurate. Also the reference.

__kernel void naive(__global const float* x, __global float* y, int rows, int cols) {
  if (get_global_id(0) >= rows) return;
  x += get_global_id(0) * cols;
  y += get_global_id(0) * cols;
  float top = x[0], sum = 0, excess = 0;
  for (int col = 1; col < cols; ++col) top = fmax(top, x[col]);
  for (int col = 0; col < cols; ++col) {
    const float term = exp(x[col] - top) - excess, next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
  for (int col = 0; col < cols; ++col) y[col] = exp(x[col] - top) / sum;
}
