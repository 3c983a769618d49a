// The instructions of NVIDIA's Hopper GPUs that OpenCL C cannot express, for a strategy with
// `target = "sm_90a"`. Hone defines HONE_SM_90A, which starts each line of PTX that may need that
// target. The includer defines BN, the columns of a product: 64, 128 or 256.
//
// A wave is 32 work-items, its lanes, and a team is four waves. A pair is two halves in a uint. A
// panel is 64 columns, so its rows in local memory are 128 bytes. They are swizzled: in row r, the
// 16-byte chunk j lies at j ^ (r % 8). That pattern follows the address, so each panel starts at a
// multiple of 1,024.

#define ROW_BYTES 128
#define BK 64  // The rows of a panel of b.
#define B_PANEL_BYTES (BK * ROW_BYTES)
#define MAP_WORDS 32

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
  asm volatile(HONE_SM_90A "fence.proxy.async.shared::cta;" ::: "memory");
}

// The team's work-items each give up registers, or wait for more, until they have `count`.
#define SHRINK_REGISTERS(count) \
  asm volatile(HONE_SM_90A "setmaxnreg.dec.sync.aligned.u32 " #count ";")
#define GROW_REGISTERS(count) \
  asm volatile(HONE_SM_90A "setmaxnreg.inc.sync.aligned.u32 " #count ";")

// ---- Signals (`mbarrier`). A phase ends once all its arrivals and expected bytes have come.

inline void init_signal(uint signal, uint arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(signal), "r"(arrivals) : "memory");
}

inline void arrive(uint signal) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(signal) : "memory");
}

inline void arrive_and_expect(uint signal, uint bytes) {
  asm volatile(HONE_SM_90A "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
               :
               : "r"(signal), "r"(bytes)
               : "memory");
}

// Waits for the end of the phase with this parity. At first, an odd phase has just ended.
inline void await_phase(uint signal, uint parity) {
  uint ended = 0;
  do {
    asm volatile(HONE_SM_90A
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
  HONE_SM_90A "tensormap.replace.tile." name ".shared::cta.b1024." type " [%0], " value ";\n"

// OpenCL's host cannot encode a map, so a wave drafts it in local memory and then publishes it.
inline void make_map(__global uint* map, uint draft, __global const half* matrix, int rows,
                     int cols, int box_rows) {
  asm volatile("st.shared.u32 [%0], 0;" ::"r"(draft + 4 * lane_id()) : "memory");
  sync_wave();
  if (lane_id() == 0) {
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
  }
  sync_wave();
  asm volatile(HONE_SM_90A
               "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync"
               ".aligned [%0], [%1], 128; fence.acq_rel.gpu;"
               :
               : "l"(map), "r"(draft)
               : "memory");
}

// Comes before a work-item's first use of a map: the engine may have cached an earlier launch's.
inline void acquire_map(__global const uint* map) {
  asm volatile(HONE_SM_90A "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map)
               : "memory");
}

// Starts to load a box, whose bytes count towards the signal's phase.
inline void load_box(uint to, __global const uint* map, int row, int col, uint signal) {
  asm volatile(HONE_SM_90A
               "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
               "[%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(to), "l"(map), "r"(col), "r"(row), "r"(signal)
               : "memory");
}

inline void store_box(uint from, __global const uint* map, int row, int col) {
  asm volatile(HONE_SM_90A
               "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0]; "
               "cp.async.bulk.commit_group;"
               :
               : "r"(from), "l"(map), "r"(col), "r"(row)
               : "memory");
}

// Waits until at most `pending` of this work-item's stores, a constant, still need their source.
#define AWAIT_STORES(pending) \
  asm volatile(HONE_SM_90A "cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory")

// ---- The tensor cores. A team's products run in the background, in batches.

inline void begin_batch(void) {
  asm volatile(HONE_SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
}

inline void end_batch(void) {
  asm volatile(HONE_SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

#define AWAIT_BATCHES(pending) \
  asm volatile(HONE_SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")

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
#define PRODUCT "wgmma.mma_async.sync.aligned." SHAPE ".f32.f16.f16 " OPERANDS

// The team starts to add a (64 x 16) times b (16 x BN) to the sums, or to zeros unless it should
// `keep` them. The last flag says that b is row-major. A wave holds 16 rows; of each eight columns,
// lane l holds 2 * (l % 4) and the next, in rows l / 4 and l / 4 + 8.
inline void multiply_add(uint a, uint b, int keep, float* sums) {
  asm volatile(HONE_SM_90A
               "{ .reg .pred p; setp.ne.b32 p, " KEEP ", 0; " PRODUCT ", p, 1, 1, 0, 1; }"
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
  asm volatile(HONE_SM_90A "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(to), "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}
