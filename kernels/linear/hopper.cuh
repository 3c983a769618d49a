// Hopper's clusters, signals and copy engine. Places in shared memory are 32-bit addresses.

#pragma once

#include <cuda.h>

#include "ampere.cuh"

// True in one lane of the warp. Unlike a test of the lane, it shows the compiler that there is only
// one, which makes that lane's copies quicker to start.
__device__ inline bool is_elected() {
  unsigned elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected;
}

// ---- Clusters

// Reads the same place in the shared memory of the cluster's block with this rank.
__device__ inline float4 read_from_block(unsigned place, unsigned rank) {
  float4 values;
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(place) : "r"(rank));
  asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(values.x), "=f"(values.y), "=f"(values.z), "=f"(values.w)
               : "r"(place));
  return values;
}

// As __syncthreads, for all the blocks of a cluster of this size.
template <int blocks>
__device__ void sync_cluster() {
  if constexpr (blocks == 1) return __syncthreads();
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// As __syncthreads, for this many threads. Barrier 0 is that of __syncthreads.
template <int threads>
__device__ void sync_threads(int barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(threads) : "memory");
}

// ---- Signals (`mbarrier`). A phase ends once all its arrivals and expected bytes have come.

__device__ inline void init_signal(unsigned signal, unsigned arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(signal), "r"(arrivals) : "memory");
}

// Lets the copy engine see the signals that this thread has made.
__device__ inline void publish_signals() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void arrive(unsigned signal) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(signal) : "memory");
}

__device__ inline void arrive_and_expect(unsigned signal, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal), "r"(bytes)
               : "memory");
}

// Waits for the end of the phase with this parity. At first, an odd phase has just ended.
__device__ inline void await_phase(unsigned signal, unsigned parity) {
  unsigned ended;
  do {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
        : "=r"(ended)
        : "r"(signal), "r"(parity)
        : "memory");
  } while (!ended);
}

// ---- The copy engine. A tensor map describes a matrix, and the box that one copy moves. Past the
// matrix's edges the engine reads zeros and writes nothing.

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Starts to load a box, whose bytes count towards the signal's phase.
__device__ inline void load_box(unsigned to, const CUtensorMap& map, int row, int col,
                                unsigned signal) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];"
      :
      : "r"(to), "l"(&map), "r"(col), "r"(row), "r"(signal)
      : "memory");
}

// Lets the copy engine see what this thread has written to shared memory.
__device__ inline void show_to_engine() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void store_box(unsigned from, const CUtensorMap& map, int row, int col) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0]; "
      "cp.async.bulk.commit_group;"
      :
      : "r"(from), "l"(&map), "r"(col), "r"(row)
      : "memory");
}

// Waits until this thread's stores no longer need their source.
__device__ inline void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// The reverse of read_matrices for two matrices, each of which it also transposes.
__device__ inline void write_matrices_transposed(unsigned to, uint2 pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
               :
               : "r"(to), "r"(pairs.x), "r"(pairs.y)
               : "memory");
}
