#ifndef HONE_RUNTIME_COPY_POOL_H_
#define HONE_RUNTIME_COPY_POOL_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

namespace hone::runtime {

// A memcpy on several threads. One thread copies about 10 GB/s, a fifth of what PCIe carries, so
// alone it would bound every run from the host's memory. For one caller at a time.
class CopyPool {
 public:
  // The threads start with the first large copy. After each they spin for `linger`, so that a
  // series of copies does not wait for them to wake.
  explicit CopyPool(std::chrono::microseconds linger) : linger_(linger) {}
  ~CopyPool();

  void Copy(std::byte* to, const std::byte* from, size_t size_bytes);

 private:
  void StartHelpers();
  void Help();
  void CopyChunks();

  const std::chrono::microseconds linger_;
  // The copy under way. A helper reads these only while it holds an unfinished chunk.
  std::byte* to_ = nullptr;
  const std::byte* from_ = nullptr;
  size_t size_bytes_ = 0;
  alignas(64) std::atomic<size_t> unclaimed_ = 0;
  alignas(64) std::atomic<size_t> unfinished_ = 0;
  alignas(64) std::atomic<uint32_t> copy_count_ = 0;
  std::atomic<bool> stopping_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_COPY_POOL_H_
