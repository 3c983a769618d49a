// For CPUs. Each work-item takes one row with wide vectors, in three passes that stay in the cache.
// The second leaves its exponentials in y, so each is computed once.
//
// WIDTH  floats in a vector
// WG     work-items in a group

#define PASTE(a, b) a##b
#define OF_WIDTH(name, width) PASTE(name, width)
#define LOAD(p) OF_WIDTH(vload, WIDTH)(0, p)
#define STORE(p, vector) OF_WIDTH(vstore, WIDTH)(vector, 0, p)
typedef OF_WIDTH(float, WIDTH) floats;

__kernel void vectors(__global const float* x, __global float* y, int rows, int cols) {
  if (get_global_id(0) >= rows) return;
  x += get_global_id(0) * cols;
  y += get_global_id(0) * cols;
  const int whole = cols - cols % WIDTH;
  float parts[WIDTH];

  floats tops = -INFINITY;
  for (int col = 0; col < whole; col += WIDTH) tops = fmax(tops, LOAD(x + col));
  STORE(parts, tops);
  float top = -INFINITY;
  for (int i = 0; i < WIDTH; ++i) top = fmax(top, parts[i]);
  for (int col = whole; col < cols; ++col) top = fmax(top, x[col]);

  floats sums = 0, excess = 0;  // The rounding error is carried along, for long rows.
  for (int col = 0; col < whole; col += WIDTH) {
    const floats terms = exp(LOAD(x + col) - top);
    STORE(y + col, terms);
    const floats owed = terms - excess, next = sums + owed;
    excess = (next - sums) - owed;
    sums = next;
  }
  STORE(parts, sums);
  float sum = 0;
  for (int i = 0; i < WIDTH; ++i) sum += parts[i];
  for (int col = whole; col < cols; ++col) sum += y[col] = exp(x[col] - top);

  const float scale = 1 / sum;
  for (int col = 0; col < whole; col += WIDTH) STORE(y + col, LOAD(y + col) * scale);
  for (int col = whole; col < cols; ++col) y[col] *= scale;
}
