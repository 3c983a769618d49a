#include "runtime/copy_pool.h"

#include <algorithm>
#include <cstring>

#include "runtime/background_thread.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace hone::runtime {
namespace {

constexpr size_t kChunkBytes = 128 << 10;
constexpr size_t kLeastSharedBytes = 4 * kChunkBytes;
constexpr unsigned kMostCopyThreads = 12;  // They fill a socket's memory bandwidth.

// Leaves the core to its other hardware thread.
void Relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  std::this_thread::yield();
#endif
}

// For a piece this small memcpy would store through the caches, and so first read each line that it
// overwrites: half as much traffic again, where the memory's bandwidth is the bound.
void StreamChunk(std::byte* to, const std::byte* from, size_t size_bytes) {
  size_t done = 0;
#if defined(__x86_64__)
  constexpr size_t kLineBytes = 64;
  done = std::min(size_bytes, -reinterpret_cast<uintptr_t>(to) % kLineBytes);
  std::memcpy(to, from, done);
  for (; done + kLineBytes <= size_bytes; done += kLineBytes) {
    auto* const line = reinterpret_cast<__m128i*>(to + done);
    const auto* const source = reinterpret_cast<const __m128i*>(from + done);
    for (int k = 0; k < 4; ++k) _mm_stream_si128(line + k, _mm_loadu_si128(source + k));
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, size_bytes - done);
}

}  // namespace

CopyPool::~CopyPool() {
  stopping_ = true;
  ++copy_count_;
  copy_count_.notify_all();
}

void CopyPool::StartHelpers() {
  // A quarter of the cores are left to the driver's threads.
  const unsigned cores = std::thread::hardware_concurrency();
  const unsigned threads = std::min(kMostCopyThreads, cores - cores / 4);
  for (unsigned k = 1; k < threads; ++k)
    helpers_.push_back(StartBackgroundThread([this] { Help(); }));
}

void CopyPool::Copy(std::byte* to, const std::byte* from, size_t size_bytes) {
  if (size_bytes < kLeastSharedBytes) {
    std::memcpy(to, from, size_bytes);
    return;
  }
  if (copy_count_ == 0) StartHelpers();
  to_ = to;
  from_ = from;
  size_bytes_ = size_bytes;
  const size_t chunks = (size_bytes + kChunkBytes - 1) / kChunkBytes;
  unfinished_ = chunks;
  unclaimed_ = chunks;
  ++copy_count_;
  copy_count_.notify_all();
  CopyChunks();
  while (unfinished_ != 0) Relax();
}

void CopyPool::CopyChunks() {
  for (size_t left = unclaimed_; left != 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    const size_t offset = ((size_bytes_ - 1) / kChunkBytes + 1 - left) * kChunkBytes;
    StreamChunk(to_ + offset, from_ + offset, std::min(kChunkBytes, size_bytes_ - offset));
    --unfinished_;
    left = unclaimed_;
  }
}

void CopyPool::Help() {
  for (uint32_t seen = copy_count_; !stopping_; seen = copy_count_) {
    CopyChunks();
    const auto give_up = std::chrono::steady_clock::now() + linger_;
    while (copy_count_ == seen && std::chrono::steady_clock::now() < give_up) Relax();
    copy_count_.wait(seen);
  }
}

}  // namespace hone::runtime
