#ifndef HONE_DAEMON_WORKER_HOST_HARNESS_H_
#define HONE_DAEMON_WORKER_HOST_HARNESS_H_

#include <deque>
#include <map>
#include <optional>

#include "daemon/worker/guarded_band.h"
#include "daemon/worker/harness.h"
#include "daemon/worker/host_buffer.h"
#include "daemon/worker/study_outputs.h"
#include "runtime/pipeline.h"

namespace hone {

// Keeps the data in the host's memory, and times plans with bands from host to host.
class HostHarness : public Harness {
 public:
  HostHarness(DeviceContext& context, const worker::Allocate& study);

  void Upload(const worker::Upload& upload) override {
    buffers_.at(upload.buffer()).Upload(upload);
  }
  absl::Status Generate(const worker::Generate& request) override;
  // In place of those two, takes the inputs of another harness of the same study.
  void CopyInputs(Harness& other, runtime::CallValues values);
  Contents ContentsOf(int buffer, worker::Download::Version version) override {
    return buffers_.at(buffer).access().ContentsOf(version);
  }

  void Load(int64_t id, const v1::Plan& plan) override { Load(id, plan, /*for_checks=*/true); }
  // A plan that is only to be timed needs no guarded copies of its buffers.
  void Load(int64_t id, const v1::Plan& plan, bool for_checks);
  void Release(int64_t id) override { loaded_.erase(id); }

  worker::Inspection Inspect() override { return outputs_.Inspect(); }
  void RunReference(const worker::RunReference& request, worker::Reply& reply) override;
  void Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) override;
  absl::StatusOr<worker::Run> Time(int64_t id) override;
  v1::StageTimings TimeStages(int64_t id) override;

 private:
  struct Loaded {
    runtime::LoadedBands bands;
    BuiltPlan longest;  // From LongestBand().
    bool has_run = false;
  };

  // Without a `poison_round` the plan runs as in an application: with no guards, on memory that is
  // as the last such run left it.
  runtime::HostRun Run(Loaded& loaded, std::optional<int> poison_round);

  DeviceContext& context_;
  const worker::Allocate study_;
  std::deque<HostBuffer> buffers_;
  StudyOutputs outputs_{context_};
  runtime::CallValues values_;
  runtime::Pipeline pipeline_;
  GuardedBand guarded_;
  std::map<int64_t, Loaded> loaded_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HOST_HARNESS_H_
