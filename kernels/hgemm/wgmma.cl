// For NVIDIA's Hopper GPUs. Each work-group stays on its compute unit and computes one BM x BN
// block of c after another. One work-item has the copy engine refill a ring of 64-deep slices of a
// and b in local memory, and each team multiplies 64 rows with `wgmma`. A finished block waits in
// registers, as halves, and is stored a panel at a time during the next one, so the tensor cores
// never wait for stores.
//
// BM      a block's rows: 64 or 128
// BN      a block's columns: 64, 128 or 256
// STAGES  slices in the ring: at least 2, and few enough that LOCAL_BYTES is at most 227 KiB
// BAND    rows of blocks that consecutive groups walk down first, to share more of the cache
//
// n and k must be multiples of 8. Any number of groups will do. `maps` is scratch, with room for
// three tensor maps for each group.

#include "hopper.h"

#define PANELS (BN / 64)
#define WAVES (BM / 16)  // Those that multiply. Four more come first, and copy.
#define SUMS (BN / 2)
// A slice holds one panel of a, and then those of b.
#define A_BYTES (BM * ROW_BYTES)
#define SLICE_BYTES (A_BYTES + PANELS * B_PANEL_BYTES)
// A wave's 16 rows of a panel of c leave through one of its trays.
#define TRAYS (PANELS > 1 ? 2 : 1)
#define TRAY_BYTES (16 * ROW_BYTES)
// The last term is for the drafts of the maps, the signals, and alignment.
#define LOCAL_BYTES (STAGES * SLICE_BYTES + WAVES * TRAYS * TRAY_BYTES + 2048)

// One work-item's place in the ring. Each stage has two signals: the engine ends a phase of `full`
// when a slice has come, and the waves end one of `empty` when they have all read it.
typedef struct {
  uint slices, signals;  // Addresses.
  uint stage, parity;
} Ring;

inline uint slice_of(const Ring* ring) { return ring->slices + ring->stage * SLICE_BYTES; }
inline uint full(const Ring* ring, uint stage) { return ring->signals + 16 * stage; }
inline uint empty(const Ring* ring, uint stage) { return ring->signals + 16 * stage + 8; }

inline void advance(Ring* ring) {
  if (++ring->stage == STAGES) {
    ring->stage = 0;
    ring->parity ^= 1;
  }
}

inline void release_last_slice(const Ring* ring) {
  if (lane_id() == 0) arrive(empty(ring, (ring->stage == 0 ? STAGES : ring->stage) - 1));
}

// The product's size, in blocks and slices.
typedef struct {
  uint rows, cols, depth;
} Grid;

// The row and column of c where the block with this turn starts.
inline int2 corner_of(uint turn, Grid grid) {
  const uint band = turn / (BAND * grid.cols) * BAND, height = min((uint)BAND, grid.rows - band);
  const uint within = turn - band * grid.cols;
  return (int2)((band + within % height) * BM, within / height * BN);
}

inline void load_blocks(Ring ring, Grid grid, __global const uint* a_map,
                        __global const uint* b_map) {
  acquire_map(a_map);
  acquire_map(b_map);
  for (uint turn = get_group_id(0); turn < grid.rows * grid.cols; turn += get_num_groups(0)) {
    const int2 corner = corner_of(turn, grid);
    for (uint s = 0; s < grid.depth; ++s) {
      const uint slice = slice_of(&ring), signal = full(&ring, ring.stage);
      await_phase(empty(&ring, ring.stage), ring.parity ^ 1);
      arrive_and_expect(signal, SLICE_BYTES);
      load_box(slice, a_map, corner.x, s * BK, signal);
#pragma unroll
      for (int p = 0; p < PANELS; ++p) {
        load_box(slice + A_BYTES + p * B_PANEL_BYTES, b_map, s * BK, corner.y + 64 * p, signal);
      }
      advance(&ring);
    }
  }
}

// Starts the products of the ring's next slice, and releases the one before when its own are done.
inline void multiply_slice(Ring* ring, uint team, bool first, float* sums) {
  const uint a = slice_of(ring) + team * 64 * ROW_BYTES, b = slice_of(ring) + A_BYTES;
  await_phase(full(ring, ring->stage), ring->parity);
  begin_batch();
#pragma unroll
  for (int depth = 0; depth < BK; depth += 16) {
    multiply_add(a + 2 * depth, b + depth * ROW_BYTES, depth > 0 || !first, sums);
  }
  end_batch();
  AWAIT_BATCHES(1);
  if (!first) release_last_slice(ring);
  advance(ring);
}

// The wave starts to store panel `p` of its 16 rows of c, which begin at `corner`.
inline void store_panel(const uint* pairs, int p, uint trays, __global const uint* c_map,
                        int2 corner) {
  const uint lane = lane_id(), tray = trays + p % TRAYS * TRAY_BYTES;
  if (lane == 0) AWAIT_STORES(TRAYS - 1);
  sync_wave();
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    const uint row = lane % 16, chunk = 2 * j + lane / 16;
    write_matrices(tray + row * ROW_BYTES + 16 * (chunk ^ (row % 8)), pairs + 16 * p + 4 * j);
  }
  show_to_engine();
  sync_wave();
  if (lane == 0) store_box(tray, c_map, corner.x, corner.y + 64 * p);
}

inline void multiply_blocks(Ring ring, Grid grid, uint wave, uint trays,
                            __global const uint* c_map) {
  if (lane_id() == 0) acquire_map(c_map);
  float sums[SUMS] = {0};
  uint finished[SUMS / 2];  // The block before this one, which starts at `corner`.
  int2 corner;
  for (uint turn = get_group_id(0); turn < grid.rows * grid.cols; turn += get_num_groups(0)) {
    uint s = 0;
#pragma unroll
    for (int p = 0; p < PANELS; ++p) {
#pragma unroll 1
      for (; s < grid.depth * (p + 1) / PANELS; ++s) multiply_slice(&ring, wave / 4, s == 0, sums);
      if (turn != get_group_id(0)) store_panel(finished, p, trays, c_map, corner);
    }
    corner = corner_of(turn, grid) + (int2)(16 * wave, 0);
    AWAIT_BATCHES(0);
    release_last_slice(&ring);
#pragma unroll
    for (int i = 0; i < SUMS / 2; ++i) finished[i] = round_to_pair(sums[2 * i], sums[2 * i + 1]);
  }
#pragma unroll
  for (int p = 0; p < PANELS; ++p) store_panel(finished, p, trays, c_map, corner);
  if (lane_id() == 0) AWAIT_STORES(0);
}

__kernel __attribute__((reqd_work_group_size(32 * (4 + WAVES), 1, 1))) void wgmma(
    __global const half* a, __global const half* b, __global half* c, __global uint* maps, int m,
    int n, int k) {
  __local uint memory[LOCAL_BYTES / 4];
  const Grid grid = {(m - 1) / BM + 1, (n - 1) / BN + 1, (k - 1) / BK + 1};
  if (get_group_id(0) >= grid.rows * grid.cols) return;

  const uint slices = (local_address(memory) + 1023) / 1024 * 1024;
  const uint trays = slices + STAGES * SLICE_BYTES, drafts = trays + WAVES * TRAYS * TRAY_BYTES;
  const Ring ring = {slices, drafts + 3 * 4 * MAP_WORDS, 0, 0};
  __global uint* a_map = maps + 3 * MAP_WORDS * get_group_id(0);
  __global uint *b_map = a_map + MAP_WORDS, *c_map = b_map + MAP_WORDS;

  const uint wave = wave_id(), draft = drafts + wave * 4 * MAP_WORDS;
  if (wave == 0) make_map(a_map, draft, a, m, k, BM);
  if (wave == 1) make_map(b_map, draft, b, k, n, BK);
  if (wave == 2) make_map(c_map, draft, c, m, n, 16);
  if (wave == 3 && lane_id() == 0) {
    for (uint stage = 0; stage < STAGES; ++stage) {
      init_signal(full(&ring, stage), 1);
      init_signal(empty(&ring, stage), WAVES);
    }
    show_to_engine();
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  // In the largest block, an even share of 168 registers cannot hold both the sums and a finished
  // block. The first four waves give up theirs, which is all that three of them are for.
  const bool share_registers = BM * BN == 128 * 256;
  if (wave < 4) {
    if (share_registers) SHRINK_REGISTERS(40);
    if (get_local_id(0) == 0) load_blocks(ring, grid, a_map, b_map);
  } else {
    if (share_registers) GROW_REGISTERS(232);
    multiply_blocks(ring, grid, wave - 4, trays + (wave - 4) * TRAYS * TRAY_BYTES, c_map);
  }
}
