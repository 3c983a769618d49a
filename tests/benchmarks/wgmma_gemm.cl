// c = a x b for row-major halves, summed in floats, on NVIDIA's Hopper GPUs. Each work-group stays
// on its compute unit and computes one BM x BN block of c after another. One work-item has the
// copy engine refill a ring of 64-deep slices of a and b in local memory, and teams of 128
// work-items multiply 64 rows each with `wgmma`. A finished block waits in registers, as halves,
// and is stored a panel at a time during the next one, so the tensor cores never wait for stores.
//
// BM      a block's rows: 64 or 128
// BN      a block's columns: 64, 128 or 256
// STAGES  slices in the ring: at least 2, and few enough that LOCAL_BYTES is at most 227 KiB
// BAND    rows of blocks that consecutive groups walk down first, to share more of the cache
//
// n and k must be multiples of 8. Launch any number of groups, of 2 * BM + 128 work-items; more
// than one for each compute unit seldom helps. `maps` is scratch: 384 bytes for each group.
//
// NVIDIA's OpenCL compiler writes PTX for sm_90, which lacks `wgmma`, so Hopper's instructions are
// written as PTX comments that start with HOPPER. Before loading the program's binary, the host
// changes its target to sm_90a and deletes those marks.

#define HOPPER "//sm_90a "

// A wave is 32 work-items, its lanes; a pair is two halves in a uint. A panel is 64 columns, so its
// rows in local memory are 128 bytes. They are swizzled: in row r, the 16-byte chunk j lies at
// j ^ (r % 8). That pattern follows the address, so each panel starts at a multiple of 1,024.
#define BK 64
#define ROW_BYTES 128
#define PANELS (BN / 64)
#define WAVES (BM / 16)  // Those that multiply. Four more come first, and copy.
#define SUMS (BN / 2)
// A slice holds one panel of a, and then those of b.
#define A_BYTES (BM * ROW_BYTES)
#define B_PANEL_BYTES (BK * ROW_BYTES)
#define SLICE_BYTES (A_BYTES + PANELS * B_PANEL_BYTES)
// A wave's 16 rows of a panel of c leave through one of its trays.
#define TRAYS (PANELS > 1 ? 2 : 1)
#define TRAY_BYTES (16 * ROW_BYTES)
#define MAP_WORDS 32
// The last term is for the drafts of the maps, the signals, and alignment.
#define LOCAL_BYTES (STAGES * SLICE_BYTES + WAVES * TRAYS * TRAY_BYTES + 2048)

// Without the host's step the kernel would wait for ever, for copies that never start.
inline bool is_retargeted(void) {
  uint answer = 0;
  asm volatile(HOPPER "mov.u32 %0, 1;" : "+r"(answer));
  return answer;
}

inline uint local_address(__local const void* p) { return (uint)(size_t)p; }

inline uint lane_id(void) { return get_local_id(0) % 32; }

// The shuffle shows the compiler that all lanes agree, so it can use the wave's shared registers.
inline uint wave_id(void) {
  uint wave = get_local_id(0) / 32;
  asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(wave));
  return wave;
}

inline void sync_wave(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// Lets the copy engine see what this work-item has written to local memory.
inline void show_to_engine(void) {
  asm volatile(HOPPER "fence.proxy.async.shared::cta;" ::: "memory");
}

// ---- Signals (`mbarrier`). A phase ends once all its arrivals and expected bytes have come.

inline void init_signal(uint signal, uint arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(signal), "r"(arrivals) : "memory");
}

inline void arrive(uint signal) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(signal) : "memory");
}

inline void arrive_and_expect(uint signal, uint bytes) {
  asm volatile(HOPPER "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
               :
               : "r"(signal), "r"(bytes)
               : "memory");
}

// Waits for the end of the phase with this parity. At first, an odd phase has just ended.
inline void await_phase(uint signal, uint parity) {
  uint ended = 0;
  do {
    asm volatile(HOPPER
                 "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; "
                 "selp.u32 %0, 1, 0, p; }"
                 : "+r"(ended)
                 : "r"(signal), "r"(parity)
                 : "memory");
  } while (!ended);
}

// ---- The copy engine. A tensor map describes a matrix, and the box that one copy moves. Past the
// matrix's edges the engine reads zeros and writes nothing.

#define SET_FIELD(name, type, value) \
  HOPPER "tensormap.replace.tile." name ".shared::cta.b1024." type " [%0], " value ";\n"

// OpenCL's host cannot encode a map, so a wave drafts it in local memory and then publishes it.
inline void make_map(__global uint* map, uint draft, __global const half* matrix, int rows,
                     int cols, int box_rows) {
  asm volatile("st.shared.u32 [%0], 0;" ::"r"(draft + 4 * lane_id()) : "memory");
  sync_wave();
  if (lane_id() == 0) {
    // clang-format off
    asm volatile(SET_FIELD("global_address", "b64", "%1")
                 SET_FIELD("elemtype", "b32", "6")  // Halves.
                 SET_FIELD("rank", "b32", "1")      // Two dimensions.
                 SET_FIELD("global_dim", "b32", "0, %2")
                 SET_FIELD("global_dim", "b32", "1, %3")
                 SET_FIELD("global_stride", "b64", "0, %4")
                 SET_FIELD("box_dim", "b32", "0, 64")
                 SET_FIELD("box_dim", "b32", "1, %5")
                 SET_FIELD("element_stride", "b32", "0, 1")
                 SET_FIELD("element_stride", "b32", "1, 1")
                 SET_FIELD("swizzle_mode", "b32", "3")  // Of 128 bytes.
                 :
                 : "r"(draft), "l"(matrix), "r"(cols), "r"(rows), "l"(2L * cols), "r"(box_rows)
                 : "memory");
    // clang-format on
  }
  sync_wave();
  asm volatile(HOPPER
               "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync"
               ".aligned [%0], [%1], 128; fence.acq_rel.gpu;"
               :
               : "l"(map), "r"(draft)
               : "memory");
}

// Comes before a work-item's first use of a map: the engine may have cached an earlier launch's.
inline void acquire_map(__global const uint* map) {
  asm volatile(HOPPER "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map)
               : "memory");
}

// Starts to load a box, whose bytes count towards the signal's phase.
inline void load_box(uint to, __global const uint* map, int row, int col, uint signal) {
  asm volatile(HOPPER
               "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
               "[%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(to), "l"(map), "r"(col), "r"(row), "r"(signal)
               : "memory");
}

inline void store_box(uint from, __global const uint* map, int row, int col) {
  asm volatile(HOPPER
               "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0]; "
               "cp.async.bulk.commit_group;"
               :
               : "r"(from), "l"(map), "r"(col), "r"(row)
               : "memory");
}

// Waits until at most `pending` of this work-item's stores, a constant, still need their source.
#define AWAIT_STORES(pending) \
  asm volatile(HOPPER "cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory")

// ---- The tensor cores. A team's products run in the background, in batches.

inline void begin_batch(void) { asm volatile(HOPPER "wgmma.fence.sync.aligned;" ::: "memory"); }

inline void end_batch(void) {
  asm volatile(HOPPER "wgmma.commit_group.sync.aligned;" ::: "memory");
}

#define AWAIT_BATCHES(pending) \
  asm volatile(HOPPER "wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")

// An operand's descriptor: the 128-byte swizzle, and then, in chunks, the distance between runs of
// eight rows, that between panels (which only b has), and the address.
inline ulong describe(uint address) {
  return 1UL << 62 | (ulong)(8 * ROW_BYTES / 16) << 32 | (B_PANEL_BYTES / 16) << 16 |
         address / 16 % (1 << 14);
}

// `wgmma` names every sum: TEN(4) is "%40, " to "%49, ", and SUMS_32(0) binds the first 32.
#define FIVE(t, a, b, c, d, e) "%" #t #a ", %" #t #b ", %" #t #c ", %" #t #d ", %" #t #e ", "
#define TEN(t) FIVE(t, 0, 1, 2, 3, 4) FIVE(t, 5, 6, 7, 8, 9)
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)
// clang-format off
#if BN == 64
#define SHAPE "m64n64k16"
#define OPERANDS "{" TEN() TEN(1) TEN(2) "%30, %31}, %32, %33"
#define KEEP "%34"
#define ALL_SUMS SUMS_32(0)
#elif BN == 128
#define SHAPE "m64n128k16"
#define OPERANDS "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60, %61, %62, %63}, %64, %65"
#define KEEP "%66"
#define ALL_SUMS SUMS_32(0), SUMS_32(32)
#elif BN == 256
#define SHAPE "m64n256k16"
#define OPERANDS "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) \
                 TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129"
#define KEEP "%130"
#define ALL_SUMS SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96)
#endif
// clang-format on
#define PRODUCT "wgmma.mma_async.sync.aligned." SHAPE ".f32.f16.f16 " OPERANDS

// The team starts to add a (64 x 16) times b (16 x BN) to the sums, or to zeros unless it should
// `keep` them. The last flag says that b is row-major. A wave holds 16 rows; of each eight columns,
// lane l holds 2 * (l % 4) and the next, in rows l / 4 and l / 4 + 8.
inline void multiply_add(uint a, uint b, int keep, float* sums) {
  asm volatile(HOPPER "{ .reg .pred p; setp.ne.b32 p, " KEEP ", 0; " PRODUCT ", p, 1, 1, 0, 1; }"
               : ALL_SUMS
               : "l"(describe(a)), "l"(describe(b)), "r"(keep)
               : "memory");
}

// Volatile, so that it stays after the wait for the sums.
inline uint round_to_pair(float first, float second) {
  uint pair;
  asm volatile("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
}

// The wave writes four 8 x 8 matrices; lane l gives the address of row l % 8 of matrix l / 8.
inline void write_matrices(uint to, const uint* pairs) {
  asm volatile(HOPPER "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(to), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

// ---- The algorithm.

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
  if (!is_retargeted() || get_group_id(0) >= grid.rows * grid.cols) return;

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
    if (share_registers) asm volatile(HOPPER "setmaxnreg.dec.sync.aligned.u32 40;");
    if (get_local_id(0) == 0) load_blocks(ring, grid, a_map, b_map);
  } else {
    if (share_registers) asm volatile(HOPPER "setmaxnreg.inc.sync.aligned.u32 232;");
    multiply_blocks(ring, grid, wave - 4, trays + (wave - 4) * TRAYS * TRAY_BYTES, c_map);
  }
}
