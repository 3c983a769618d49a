#ifndef HONE_CLIENT_SUPERVISOR_SUBJECT_H_
#define HONE_CLIENT_SUPERVISOR_SUBJECT_H_

#include <optional>
#include <string>

#include "client/capture/kernel.h"
#include "client/layer/layer_session.h"
#include "client/supervisor/ledger.h"

namespace hone::supervisor {

// A launch that `hone run` may tune.
struct Subject {
  // Hands the entry's work-group size to the layer, if it is valid for this launch.
  void Apply() const {
    const bool valid = entry && entry->state == v1::LAUNCH_STATE_TUNED &&
                       kernel->Allows(site->shape, entry->local);
    site->choice = valid ? layer::Pack(entry->local) : 0;
  }

  bool registered() const { return entry && entry->registered(); }

  // Lets the first launch of a registered subject go. It is captured if its stored data is poor.
  void Release() const {
    const bool wanted = may_capture && entry && entry->wants_better_data();
    layer::LayerSession::Answer(*site, wanted ? layer::Stage::kWanted : layer::Stage::kCounted);
  }

  layer::Site* site;
  const capture::Kernel* kernel;
  std::string name;
  std::optional<Ledger::Entry> entry;
  std::string detail;                // Why it is left alone, or what holds it up.
  std::optional<uint64_t> revision;  // Of the daemon's answer, once that is known.
  int64_t reported_count = 0;        // The launches that the daemon has heard of.
  bool may_capture = false;          // Whether this run has room to capture it again.
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_SUBJECT_H_
