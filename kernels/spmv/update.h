// Sets an element of y from its row's sum. As in BLAS, a beta of 0 ignores what y holds, even NaN.
inline void update(__global float* y, int row, float sum, float alpha, float beta) {
  y[row] = beta == 0.0f ? alpha * sum : alpha * sum + beta * y[row];
}
