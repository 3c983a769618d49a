#ifndef HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_
#define HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_

#include <optional>
#include <string>

#include "client/capture/kernel.h"
#include "client/layer/layer_session.h"
#include "client/supervisor/ledger.h"

namespace hone::supervisor {

// A launch that `hone run` may tune.
struct TunableLaunch {
  // Hands the entry's work-group size to the layer, if it is valid for this launch.
  void ApplyWinner() const {
    const bool valid = stored && stored->state == v1::LAUNCH_STATE_TUNED &&
                       kernel->Allows(slot->shape, stored->local);
    slot->tuned_local = valid ? layer::Pack(stored->local) : 0;
  }

  bool registered() const { return stored && stored->registered(); }

  // Lets the first launch of a registered subject go. It is captured if its stored data is poor.
  void LetFirstLaunchRun() const {
    const bool wanted = may_capture && stored && stored->wants_better_data();
    layer::LayerSession::Decide(*slot, wanted ? layer::SlotStage::kCapturing : layer::SlotStage::kCountOnly);
  }

  layer::LaunchSlot* slot;
  const capture::Kernel* kernel;
  std::string name;
  std::optional<Ledger::StoredLaunch> stored;
  std::string detail;                // Why it is left alone, or what holds it up.
  std::optional<uint64_t> revision;  // Of the daemon's answer, once that is known.
  int64_t reported_count = 0;        // The launches that the daemon has heard of.
  bool may_capture = false;          // Whether this run has room to capture it again.
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_TUNABLE_LAUNCH_H_
