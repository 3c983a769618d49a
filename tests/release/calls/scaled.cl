typedef struct {
  float factor, added;
} Pair;

kernel void copy(global const Pair* from, global Pair* to) { *to = *from; }

// With RACES, it lacks a barrier, which PoCL hides.
kernel void scale(global const float* x, int start, global const Pair* pair, global float* y,
                  float alpha, int n) {
  local float factor;
  if (get_local_id(0) == 0) factor = alpha * pair->factor;
  if (!RACES) barrier(CLK_LOCAL_MEM_FENCE);
  const int i = get_global_id(0);
  if (i < n) y[i] = factor * x[start + i] + pair->added;
}
