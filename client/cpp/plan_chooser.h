#ifndef HONE_CLIENT_CPP_PLAN_CHOOSER_H_
#define HONE_CLIENT_CPP_PLAN_CHOOSER_H_

#include <memory>

#include "client/cpp/trusted_ranges.h"

namespace hone::library {

// Decides which plan a client runs, by how much checking its options ask for. Safe from any thread.
class PlanChooser {
 public:
  // The references must outlive it.
  PlanChooser(const Options& options, DaemonLink& link, runtime::ModuleCache& modules)
      : allow_unchecked_(options.allow_unchecked), modules_(modules) {
    if (options.trust_ranges) ranges_.emplace(link, modules);
  }

  // Null unless the client trusts ranges.
  TrustedRanges* ranges() { return ranges_ ? &*ranges_ : nullptr; }

  // The plan that may be run, given the daemon's `answer` for `study`, or null if none may. Throws
  // Error if it does not build.
  std::shared_ptr<Executable> Choose(const v1::StudySelector& study,
                                     const v1::GetBestResponse& answer, bool is_for_operation);

 private:
  const bool allow_unchecked_;
  runtime::ModuleCache& modules_;
  std::optional<TrustedRanges> ranges_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_PLAN_CHOOSER_H_
