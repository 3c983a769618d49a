#ifndef HONE_DAEMON_WORKER_DEVICE_HARNESS_H_
#define HONE_DAEMON_WORKER_DEVICE_HARNESS_H_

#include <deque>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "core/stats/power.h"
#include "daemon/worker/device_buffer.h"
#include "daemon/worker/harness.h"
#include "daemon/worker/loaded_plan.h"
#include "daemon/worker/nvml.h"
#include "daemon/worker/prepared_buffers.h"
#include "daemon/worker/study_outputs.h"

namespace hone {

// Keeps the data on the device, and times the launches alone.
class DeviceHarness : public Harness {
 public:
  // With a `meter`, which must outlive it, its samples have joules too.
  DeviceHarness(DeviceContext& context, worker::Allocate study, const Nvml* meter);

  void Upload(const worker::Upload& upload) override {
    buffers_.at(upload.buffer()).Upload(upload);
  }
  absl::Status Generate(const worker::Generate& request) override;
  Contents ContentsOf(int buffer, worker::Download::Version version) override {
    return buffers_.at(buffer).access().ContentsOf(version);
  }

  void Load(int64_t id, const v1::Plan& plan) override;
  void Release(int64_t id) override { loaded_.erase(id); }

  void RunReference(const worker::RunReference& request, worker::Reply& reply) override;
  void Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) override;
  worker::Inspection Inspect() override;
  absl::StatusOr<worker::Run> Time(int64_t id) override;
  v1::StageTimings TimeStages(int64_t id) override;

  // Runs the plan for a tool that watches this process: untimed, unchecked, and never held back.
  void RunOnce(const v1::Plan& plan);

 private:
  struct Loaded {
    Loaded(DeviceContext& context, const v1::Plan& written)
        : plan(written),
          built(BuildPlan(context.device(), context.modules(), plan)),
          launches(context, built) {}

    v1::Plan plan;
    BuiltPlan built;
    LoadedPlan launches;
    stats::PowerHistory power_history;  // What its energy samples have shown so far.
  };
  using GuardedScratch = std::deque<GuardedBuffer>;

  // The workload's buffers, and `scratch` reshaped to suit the plan.
  std::vector<runtime::Memory> MemoryFor(const v1::Plan& plan, GuardedScratch& scratch,
                                         bool for_check = false);
  void PoisonScratch(const v1::Plan& plan, GuardedScratch& scratch, int round);
  runtime::CallValues PrepareBuffersForCheck(const runtime::BoundPlan& plan,
                                             std::optional<int> poison_round);
  worker::Run RunGuarded(
      Loaded& loaded, GuardedScratch& scratch, std::optional<int> poison_round,
      const std::function<void()>& queue_more_checks = [] {});
  void RequireIntactOriginals();
  void RestoreUpdated();

  DeviceContext& context_;
  const worker::Allocate study_;
  const Nvml* const meter_;
  std::deque<DeviceBuffer> buffers_;
  StudyOutputs outputs_{context_};
  uint64_t seed_ = 0;
  std::vector<int64_t> checked_offsets_;  // Those of the last check.
  runtime::CallValues values_;            // Without offsets.
  PreparedBuffers prepared_;
  std::optional<int64_t> prepared_for_;  // The plan whose samples may use what is prepared.
  GuardedScratch scratch_;               // Shared by all candidates.
  // The reference has its own, so that new inputs leave a candidate's as its last run did.
  GuardedScratch reference_scratch_;
  std::map<int64_t, Loaded> loaded_;
  bool has_right_outputs_ = false;
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DEVICE_HARNESS_H_
