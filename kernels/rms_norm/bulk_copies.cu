// For Hopper. The copy engine moves whole rows to shared memory and back, and the threads only scale
// them there. A block starts the loads of all its rows at once, so the bytes in flight do not depend
// on its registers.
//
// THREADS  threads in a block
// ROWS     rows of a block

#include "row.cuh"

__device__ inline unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

// Makes a signal (`mbarrier`), and starts a load that ends its first phase.
__device__ inline void start_load(void* to, const void* from, int bytes, unsigned long long* signal) {
  asm volatile(
      "mbarrier.init.shared.b64 [%3], 1; fence.mbarrier_init.release.cluster; "
      "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2; "
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
      :
      : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(signal))
      : "memory");
}

__device__ inline void await_load(unsigned long long* signal) {
  unsigned ended;
  do {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(ended)
        : "r"(shared_address(signal))
        : "memory");
  } while (!ended);
}

// Once all the block's threads have come, one starts to store what they have written.
__device__ inline void start_store(void* to, const void* from, int bytes) {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :
               : "l"(to), "r"(shared_address(from)), "r"(bytes)
               : "memory");
}

// Waits until this thread's stores no longer need their source.
__device__ inline void await_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__global__ void __launch_bounds__(THREADS)
    bulk_copies(const Piece<8>* x, const Piece<8>* __restrict__ weight, Piece<8>* y, float eps,
                int rows, int cols) {
  extern __shared__ __align__(128) Piece<8> held[];
  __shared__ unsigned long long signals[ROWS];
  const int pieces = cols / 8, count = min(ROWS, rows - int(blockIdx.x) * ROWS);
  const size_t start = size_t{blockIdx.x} * ROWS * pieces;
  for (int r = 0; r < count && threadIdx.x == 0; ++r) {
    start_load(held + r * pieces, x + start + r * pieces, 2 * cols, &signals[r]);
  }
  __syncthreads();

  for (int r = 0; r < count; ++r) {
    Piece<8>* row = held + r * pieces;
    await_load(&signals[r]);
    float sum = 0;
    for (int i = threadIdx.x; i < pieces; i += THREADS) {
      const Piece<8> piece = row[i];
      sum += piece.sum_of_squares();
    }
    const float scale = rsqrtf(sum_over_row<THREADS>(sum) / cols + eps);
    for (int i = threadIdx.x; i < pieces; i += THREADS) {
      const Piece<8> piece = row[i];
      row[i] = piece.normalized(scale, weight[i]);
    }
    start_store(y + start + r * pieces, row, 2 * cols);
  }
  await_stores();
}
