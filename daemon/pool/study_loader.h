#ifndef HONE_DAEMON_POOL_STUDY_LOADER_H_
#define HONE_DAEMON_POOL_STUDY_LOADER_H_

#include <atomic>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "daemon/pool/check_data.h"
#include "daemon/pool/decoys.h"
#include "daemon/pool/worker.h"
#include "daemon/tuning/job_device.h"

namespace hone {

// The timeout of a request that launches no kernel of the workload.
inline constexpr absl::Duration kSetupTimeout = absl::Seconds(60);
// A run from the host's memory also holds the bands in flight, on the device and pinned.
inline constexpr int kHostRunMemoryFactor = 4;

// The seconds that a job has waited for each kind of work. `reference_launches` is a part of
// `reference`, and `builds` is the time that the builders took, whether or not the job waited.
struct SecondsSpent {
  double allocating = 0, generating = 0, reference = 0, reference_launches = 0, awaiting_builds = 0,
         builds = 0, loading_programs = 0, checks = 0, samples = 0;
  std::atomic<double> simulating = 0;
};

// Adds the time until its result is destroyed to `seconds`.
inline auto AddTimeOfScope(auto& seconds) {
  return absl::Cleanup([&seconds, start = SteadyClock()] {
    seconds += absl::ToDoubleSeconds(SteadyClock() - start);
  });
}

Outcome ToOutcome(const worker::Reply& reply);

// Loads one job's study into the timing worker: the inputs, the right outputs for them, and the
// candidates' plans. After a fault has ended the worker, it loads the same inputs into a new one.
class StudyLoader {
 public:
  // A candidate's plan that the worker holds.
  struct LoadedPlan {
    int64_t id = 0;
    int64_t last_use = 0;  // 0 until its first launch.
    int launch_count = 0;
    int poison_round = 0;
  };

  // The references must outlive this object. `timeout` is the job's.
  StudyLoader(Worker& worker, const Study& study, CheckData& data, SecondsSpent& spent,
              absl::Duration timeout, std::stop_token stop)
      : worker_(worker),
        study_(study),
        data_(data),
        spent_(spent),
        timeout_(timeout),
        stop_(std::move(stop)) {}

  // See JobDevice::LoadInputs().
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed, const std::optional<Candidate>& source);
  // Makes the worker hold the inputs and the candidate's plan. Returns the reply that rejects the
  // candidate, or nothing if its plan is loaded.
  absl::StatusOr<std::optional<worker::Reply>> LoadPlan(const Candidate& candidate);
  // Has the next load start afresh, as it must if the worker or the files have been replaced.
  void ForgetAllocation() { allocated_ = false; }

  bool HasPlan(const Candidate& candidate) const {
    return worker_.running() && plans_.contains(candidate);
  }
  LoadedPlan& PlanOf(const Candidate& candidate) { return plans_.at(candidate); }
  void NoteUse(LoadedPlan& plan) { plan.last_use = ++use_count_; }
  // Returns limits that leave the worker the time and memory which the study's buffers need.
  CallLimits Limits(const char* activity, absl::Duration timeout) const;

  // Loads the last inputs again if the worker has lost them.
  absl::Status RequireInputs();
  WorkerBuffers Buffers();

  uint64_t seed() const { return seed_; }
  // The most scratch memory that any plan has needed.
  int64_t scratch_bytes() const { return scratch_bytes_; }
  bool is_data_uninformative() const { return decoys_.is_data_uninformative(); }

 private:
  absl::StatusOr<Outcome> TryToLoadInputs();
  // Also has it build its own kernels, so that the reference can be built elsewhere meanwhile.
  absl::Status StartWorker();
  absl::Status Allocate();
  // Sends a request that runs no candidate, so that any failure is an error.
  absl::StatusOr<worker::Reply> RequireSuccess(const worker::Request& request, const char* activity,
                                               absl::Duration timeout = kSetupTimeout);

  // The replies of these say how the reference fared.
  absl::StatusOr<worker::Reply> CallReference(const worker::Request& request, const char* activity);
  absl::StatusOr<worker::Reply> LoadReference();
  absl::StatusOr<worker::Reply> DrawInputs(uint64_t seed, std::optional<int> only_buffer = {});
  // Ends with the inputs that DrawInputs(seed_) gives, and shows the decoy test each step.
  absl::StatusOr<worker::Reply> DrawInputsOneByOne();
  absl::StatusOr<worker::Reply> RepeatReference(worker::Reply first);

  Worker& worker_;
  const Study& study_;
  CheckData& data_;
  SecondsSpent& spent_;
  const absl::Duration timeout_;
  const std::stop_token stop_;
  bool allocated_ = false;
  bool reference_loaded_ = false;
  bool reference_repeats_ = false;
  uint64_t seed_ = 0;
  std::optional<Candidate> source_;
  DecoyTest decoys_{study_};
  std::map<Candidate, LoadedPlan> plans_;
  int64_t use_count_ = 0;
  int64_t scratch_bytes_ = 0;
  int64_t reference_scratch_bytes_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_STUDY_LOADER_H_
