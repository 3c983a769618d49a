#ifndef HONE_RUNTIME_CUDA_CONTEXT_H_
#define HONE_RUNTIME_CUDA_CONTEXT_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "hone/v1/device.pb.h"
#include "runtime/cuda/driver.h"

namespace hone::runtime::cuda {

// Describes the GPU with this ordinal in this process. CUDA must have started.
v1::Device Describe(int ordinal);

// One GPU's primary context, which is the one that CUDA's runtime uses. It is retained at its first
// use, so a process that only compiles takes none of the GPU's memory. Everything that is made in
// it shares its ownership. Safe from any thread.
class Context : public std::enable_shared_from_this<Context> {
 public:
  // Makes the context current on this thread until the scope ends.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    ContextHandle previous_ = nullptr;
    bool has_switched_ = false;
    int capture_mode_;
  };

  // `info` has the card's UUID.
  explicit Context(v1::Device info) : info_(std::move(info)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const v1::Device& info() const { return info_; }
  bool is_active() const { return handle_ != nullptr; }
  // These three start CUDA and retain the context.
  ContextHandle handle() const;
  int ordinal() const;
  int Attribute(DeviceAttribute attribute) const;

  // Owns `handle`, and calls the driver's function `release` on it in this context.
  template <typename T, typename Release>
  std::shared_ptr<T> Own(T* handle, Release release) const {
    return {handle, [context = shared_from_this(), release](T* owned) {
              const Scope scope(*context);
              release(owned);
            }};
  }

  Memory Allocate(size_t size_bytes) const;
  // The host's memory, which the GPU can reach too.
  std::shared_ptr<std::byte> AllocatePinned(size_t size_bytes) const;

 private:
  const v1::Device info_;
  mutable std::mutex mutex_;
  mutable std::atomic<ContextHandle> handle_ = nullptr;
  mutable int ordinal_ = 0;
  mutable int device_ = 0;
};

using SharedContext = std::shared_ptr<const Context>;

inline Address AddressOf(const Memory& memory) {
  return reinterpret_cast<Address>(memory.native());
}

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_CONTEXT_H_
