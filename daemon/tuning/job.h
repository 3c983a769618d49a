#ifndef HONE_DAEMON_TUNING_JOB_H_
#define HONE_DAEMON_TUNING_JOB_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/tuning/history.h"
#include "daemon/tuning/options.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Searches `study` within the options' bounds, then confirms and promotes a winner. Builds on the
// study's stored trials, and stores each new one as it ends, so an error or a crash loses nothing
// but the trial under way. Calls `on_progress`, if given, on the calling thread.
absl::StatusOr<v1::TuneResult> RunJob(const Study& study, const JobOptions& options,
                                      JobDevice& device, ResultStore& store, JobTag job = {},
                                      const ProgressCallback& on_progress = {});

// The rest are the steps of RunJob(), for a caller that does other work between them.

absl::StatusOr<std::unique_ptr<Searcher>> MakeJobSearcher(TrialRecorder& recorder,
                                                          const RemoteStudies& remote = {});

// How a search ended.
struct SearchEnd {
  v1::StopReason reason = v1::STOP_REASON_UNSPECIFIED;
  absl::Duration elapsed;
  Grounds grounds = Grounds::kBoundedSearch;
  // See Confirm() for these two.
  Trial* preferred = nullptr;
  bool may_take_unspent = true;
};

Grounds GroundsOf(v1::StopReason reason, JobTag job);

// Confirms and promotes a winner. No build may be running.
absl::StatusOr<v1::TuneResult> Conclude(TrialRecorder& recorder, const SearchEnd& end);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_JOB_H_
