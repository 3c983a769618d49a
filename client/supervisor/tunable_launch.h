#ifndef HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_
#define HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_

#include <optional>
#include <string>

#include "client/capture/kernel.h"
#include "client/layer/layer_session.h"
#include "client/supervisor/launch_store.h"

namespace hone::supervisor {

// A kernel at one global size that `hone run` may tune. The pointers are the Supervisor's.
struct TunableLaunch {
  // Hands the stored winner to the layer if it is valid for this launch, or else withdraws it.
  void ApplyWinner() const {
    const bool valid = stored && stored->state == v1::LAUNCH_STATE_TUNED &&
                       kernel->Allows(slot->shape, stored->local);
    slot->tuned_local = valid ? layer::Pack(stored->local) : 0;
  }

  bool registered() const { return stored && stored->registered(); }

  // Decides the slot, if it is undecided. A launch with uncheckable data is captured again.
  void LetFirstLaunchRun() const {
    const bool wanted = may_capture && stored && stored->wants_better_data();
    layer::LayerSession::Decide(
        *slot, wanted ? layer::SlotStage::kCapturing : layer::SlotStage::kCountOnly);
  }

  layer::LaunchSlot* slot;
  const capture::Kernel* kernel;
  std::string name;  // The name of its workload.
  std::optional<LaunchStore::StoredLaunch> stored;
  std::string detail;  // Why the launch is left alone, or what delays its tuning.
  // Of the daemon's answer; empty if it must be fetched.
  std::optional<uint64_t> revision;
  int64_t reported_count = 0;  // The launches already reported to the daemon.
  bool may_capture = false;    // Whether this run's limits allow another capture.
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_
