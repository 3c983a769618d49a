#ifndef HONE_RUNTIME_CUDA_GATE_H_
#define HONE_RUNTIME_CUDA_GATE_H_

#include <atomic>
#include <memory>
#include <thread>

#include "runtime/cuda/context.h"

namespace hone::runtime::cuda {

// Holds streams back until the host lets them go: each waits for a counter in the host's memory to
// reach its ticket. Safe from any thread.
//
// A call can wait for the whole GPU, as a launch does whose kernel needs a larger stack. Behind a
// closed gate it would wait for ever, so a ticket also lapses after a fraction of a second.
class Gate {
 public:
  explicit Gate(const Context& context);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { Admit(last_ticket_); }

  uint32_t Issue() { return ++last_ticket_; }
  // The context must be current.
  void Hold(StreamHandle stream, uint32_t ticket) const;
  // Also admits the earlier tickets.
  void Admit(uint32_t ticket);
  bool HasAdmitted(uint32_t ticket) const;

 private:
  std::atomic_ref<uint32_t> counter() const {
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory_.get()));
  }
  void AdmitLapsed(const std::stop_token& stop);

  const std::shared_ptr<std::byte> memory_;
  Address address_ = 0;
  std::atomic<uint32_t> last_ticket_ = 0;
  std::jthread watchdog_;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_GATE_H_
