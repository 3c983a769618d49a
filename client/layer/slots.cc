#include "client/layer/slots.h"

#include "client/layer/file_io.h"

namespace hone::layer {
namespace {

constexpr uint32_t kMostProbes = 128;
constexpr std::chrono::seconds kDecisionTimeout(5);

uint64_t SlotId(uint64_t id, const Shape& shape) {
  for (const Extents& extents : {shape.global, shape.local}) {
    for (const uint64_t extent : extents) {
      id = (id ^ extent) * 0x9E3779B97F4A7C15;
      id ^= id >> 29;
    }
  }
  return id | 1;
}

struct Probe {
  LaunchSlot* slot = nullptr;
  bool claimed = false;  // If true, the slot is new and the caller must announce it.
};

// The slots form an open-addressed hash table, from which nothing is removed.
Probe ProbeTable(uint64_t id, bool may_claim) {
  for (uint32_t step = 0; step < kMostProbes; ++step) {
    LaunchSlot& slot = session->shared().slots[(id / 2 + step) % SharedState::kSlotCount];
    uint64_t found = slot.id;
    if (found == 0 && !may_claim) break;
    if (found == 0 && slot.id.compare_exchange_strong(found, id)) return {&slot, true};
    if (found == id) return {&slot};
  }
  return {};
}

void Announce(LaunchSlot& slot, uint64_t kernel_id, const Shape& shape) {
  slot.kernel_id = kernel_id;
  slot.shape = shape;
  slot.stage = SlotStage::kUndecided;
  session->WakeSupervisor();
}

LaunchSlot* AwaitDecided(LaunchSlot* slot) {
  static std::atomic<bool> may_wait = true;
  if (slot->stage <= SlotStage::kUndecided && may_wait) {
    if (!session->AwaitDecision(*slot, kDecisionTimeout)) may_wait = false;
  }
  return slot;
}

}  // namespace

LaunchSlot* FindSlot(cl_kernel kernel, KernelState& state, cl_device_id device,
                     const Shape& shape) {
  const uint64_t kernel_id = KernelId(kernel, state, device);
  const uint64_t id = SlotId(kernel_id, shape);
  if (LaunchSlot* known = ProbeTable(id, /*may_claim=*/false).slot) return AwaitDecided(known);

  const auto [kernel_slot, is_new_kernel] = ProbeTable(kernel_id, /*may_claim=*/true);
  if (kernel_slot == nullptr) return nullptr;
  if (is_new_kernel) {
    const std::string record = Encode(DescribeKernel(kernel, state, device));
    if (session->SupervisorIsAlive()) AppendToFile(session->KernelPath(kernel_id), record);
    Announce(*kernel_slot, kernel_id, {});
  }
  if (AwaitDecided(kernel_slot)->shape_count >= SharedState::kMostShapes) return kernel_slot;

  const auto [slot, is_new] = ProbeTable(id, /*may_claim=*/true);
  if (is_new) {
    ++kernel_slot->shape_count;
    Announce(*slot, kernel_id, shape);
  }
  return slot != nullptr ? AwaitDecided(slot) : kernel_slot;
}

}  // namespace hone::layer
