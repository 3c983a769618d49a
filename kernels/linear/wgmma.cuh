// Hopper's tensor cores. A team is a warp group: four warps, whose products run in the background,
// in batches. It multiplies 64 rows of w by up to BM rows of x, in any multiple of 8 up to 256.
// That makes the transpose of a tile of y, but only this operand's height is free to choose.

#pragma once

using Sums = float[BM / 2];

// `wgmma` names every sum. SUMS_N lists the operands for N rows, which start at 3.
#define SUMS_8(F, AND) F(3, 4, 5, 6)
#define SUMS_16(F, AND) SUMS_8(F, AND) AND() F(7, 8, 9, 10)
#define SUMS_24(F, AND) SUMS_16(F, AND) AND() F(11, 12, 13, 14)
#define SUMS_32(F, AND) SUMS_24(F, AND) AND() F(15, 16, 17, 18)
#define SUMS_40(F, AND) SUMS_32(F, AND) AND() F(19, 20, 21, 22)
#define SUMS_48(F, AND) SUMS_40(F, AND) AND() F(23, 24, 25, 26)
#define SUMS_56(F, AND) SUMS_48(F, AND) AND() F(27, 28, 29, 30)
#define SUMS_64(F, AND) SUMS_56(F, AND) AND() F(31, 32, 33, 34)
#define SUMS_72(F, AND) SUMS_64(F, AND) AND() F(35, 36, 37, 38)
#define SUMS_80(F, AND) SUMS_72(F, AND) AND() F(39, 40, 41, 42)
#define SUMS_88(F, AND) SUMS_80(F, AND) AND() F(43, 44, 45, 46)
#define SUMS_96(F, AND) SUMS_88(F, AND) AND() F(47, 48, 49, 50)
#define SUMS_104(F, AND) SUMS_96(F, AND) AND() F(51, 52, 53, 54)
#define SUMS_112(F, AND) SUMS_104(F, AND) AND() F(55, 56, 57, 58)
#define SUMS_120(F, AND) SUMS_112(F, AND) AND() F(59, 60, 61, 62)
#define SUMS_128(F, AND) SUMS_120(F, AND) AND() F(63, 64, 65, 66)
#define SUMS_136(F, AND) SUMS_128(F, AND) AND() F(67, 68, 69, 70)
#define SUMS_144(F, AND) SUMS_136(F, AND) AND() F(71, 72, 73, 74)
#define SUMS_152(F, AND) SUMS_144(F, AND) AND() F(75, 76, 77, 78)
#define SUMS_160(F, AND) SUMS_152(F, AND) AND() F(79, 80, 81, 82)
#define SUMS_168(F, AND) SUMS_160(F, AND) AND() F(83, 84, 85, 86)
#define SUMS_176(F, AND) SUMS_168(F, AND) AND() F(87, 88, 89, 90)
#define SUMS_184(F, AND) SUMS_176(F, AND) AND() F(91, 92, 93, 94)
#define SUMS_192(F, AND) SUMS_184(F, AND) AND() F(95, 96, 97, 98)
#define SUMS_200(F, AND) SUMS_192(F, AND) AND() F(99, 100, 101, 102)
#define SUMS_208(F, AND) SUMS_200(F, AND) AND() F(103, 104, 105, 106)
#define SUMS_216(F, AND) SUMS_208(F, AND) AND() F(107, 108, 109, 110)
#define SUMS_224(F, AND) SUMS_216(F, AND) AND() F(111, 112, 113, 114)
#define SUMS_232(F, AND) SUMS_224(F, AND) AND() F(115, 116, 117, 118)
#define SUMS_240(F, AND) SUMS_232(F, AND) AND() F(119, 120, 121, 122)
#define SUMS_248(F, AND) SUMS_240(F, AND) AND() F(123, 124, 125, 126)
#define SUMS_256(F, AND) SUMS_248(F, AND) AND() F(127, 128, 129, 130)
#define NAMES(a, b, c, d) "%" #a ", %" #b ", %" #c ", %" #d
#define BIND(i) "+f"(sums[i - 3])
#define BINDINGS(a, b, c, d) BIND(a), BIND(b), BIND(c), BIND(d)
#define QUOTED_COMMA() ", "
#define COMMA() ,
#define PRODUCT(rows)                                                            \
  if constexpr (height == rows)                                                  \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; "                        \
                 "wgmma.mma_async.sync.aligned.m64n" #rows "k16.f32.bf16.bf16 {" \
                 SUMS_##rows(NAMES, QUOTED_COMMA) "}, %0, %1, p, 1, 1, 0, 0; }"  \
                 : "+l"(w), "+l"(x), "+r"(keep), SUMS_##rows(BINDINGS, COMMA)    \
                 :                                                               \
                 : "memory");
#define PRODUCTS(a, b, c, d) PRODUCT(a) PRODUCT(b) PRODUCT(c) PRODUCT(d)

// Describes rows of 128 bytes in shared memory that the copy engine has swizzled: that swizzle, and
// then, in units of 16 bytes, the distance between runs of eight rows, and the address.
__device__ inline unsigned long long describe(unsigned address) {
  return 1ULL << 62 | 64ULL << 32 | address / 16 % (1 << 14);
}

// The team starts to add 16 terms to each sum, or to zero unless it should `keep` the sums. A warp
// holds 16 rows of w. Of each eight rows of x, lane l holds 2 * (l % 4) and the next, first for row
// l / 4 of w and then for row l / 4 + 8.
template <int height>
__device__ void start_product(unsigned long long w, unsigned long long x, int keep, Sums& sums) {
  PRODUCTS(8, 16, 24, 32) PRODUCTS(40, 48, 56, 64)
  PRODUCTS(72, 80, 88, 96) PRODUCTS(104, 112, 120, 128)
  PRODUCTS(136, 144, 152, 160) PRODUCTS(168, 176, 184, 192)
  PRODUCTS(200, 208, 216, 224) PRODUCTS(232, 240, 248, 256)
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void end_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most this many of the team's batches are unfinished.
template <int pending>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

// Keeps the compiler from moving a use of the sums to before this.
__device__ inline void order_uses(Sums& sums) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}
