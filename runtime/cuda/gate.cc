#include "runtime/cuda/gate.h"

#include <condition_variable>

namespace hone::runtime::cuda {

Gate::Gate(const Context& context) : memory_(context.AllocatePinned(sizeof(uint32_t))) {
  const Context::Scope scope(context);
  counter() = 0;
  HONE_CUDA(cuMemHostGetDevicePointer, &address_, memory_.get(), 0);
  watchdog_ = std::jthread([this](const std::stop_token& stop) { AdmitLapsed(stop); });
}

void Gate::Hold(StreamHandle stream, uint32_t ticket) const {
  constexpr unsigned kUntilAtLeast = 0;
  HONE_CUDA(cuStreamWaitValue32, stream, address_, ticket, kUntilAtLeast);
}

// Tickets wrap around, as the driver's comparison does.
bool Gate::HasAdmitted(uint32_t ticket) const {
  return static_cast<int32_t>(counter() - ticket) >= 0;
}

void Gate::Admit(uint32_t ticket) {
  uint32_t seen = counter();
  while (static_cast<int32_t>(seen - ticket) < 0 &&
         !counter().compare_exchange_weak(seen, ticket)) {
  }
}

void Gate::AdmitLapsed(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPatience(200);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    const uint32_t issued = last_ticket_;
    std::condition_variable_any().wait_for(lock, stop, kPatience, [] { return false; });
    Admit(issued);
  }
}

}  // namespace hone::runtime::cuda
