#include "daemon/worker/host_harness.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/workload/planning/banding.h"
#include "daemon/worker/generate_inputs.h"

namespace hone {
namespace {

// Stages are those of the median among this many runs, or among those that fit the budget.
constexpr size_t kMostStageRuns = 15;
constexpr absl::Duration kStageBudget = absl::Milliseconds(500);

worker::Run ToMessage(const runtime::HostRun& run) {
  worker::Run message;
  message.set_time_ns(absl::ToInt64Nanoseconds(run.wall));
  return message;
}

}  // namespace

HostHarness::HostHarness(DeviceContext& context, const worker::Allocate& study)
    : context_(context), study_(study), pipeline_(context.device()), guarded_(context) {
  for (const worker::BufferSetup& setup : study.buffers()) {
    outputs_.Add(setup, buffers_.emplace_back(context, setup).access());
  }
}

absl::Status HostHarness::Generate(const worker::Generate& request) {
  return GenerateInputs(request, study_, context_.info(), buffers_, values_);
}

void HostHarness::CopyInputs(Harness& other, runtime::CallValues values) {
  values_ = std::move(values);
  for (int k = 0; k < std::ssize(buffers_); ++k) {
    buffers_[k].CopyInitial(other.ContentsOf(k, worker::Download::INITIAL));
  }
}

void HostHarness::Load(int64_t id, const v1::Plan& plan, bool for_checks) {
  if (loaded_.contains(id)) return;
  const BuiltPlan longest = BuildPlan(context_.device(), context_.modules(), LongestBand(plan));
  Loaded& loaded = loaded_[id] = {runtime::LoadBands(plan, longest.module).value(), longest};
  try {
    pipeline_.Reserve(loaded.bands);
    if (for_checks) guarded_.Reserve(longest);
  } catch (const runtime::DeviceError& error) {
    throw NoRoomFault("its bands' buffers", error);
  }
}

runtime::HostRun HostHarness::Run(Loaded& loaded, std::optional<int> poison_round) try {
  std::vector<std::byte*> host;
  for (HostBuffer& buffer : buffers_) {
    buffer.Restore();
    host.push_back(buffer.data());
  }
  const auto check = [&](runtime::PlanRunner& band, std::span<const runtime::Memory> memory) {
    return guarded_.Run(band, memory, values_, loaded.longest.local_bytes, *poison_round);
  };
  const runtime::HostRun run = pipeline_.Run(
      loaded.bands, host, values_, poison_round ? runtime::Pipeline::Compute(check) : nullptr);
  loaded.has_run = true;
  context_.CountRuns(1, run.launch_count, run.kernels);
  context_.CountTransfers(run.transfers);
  return run;
} catch (const runtime::DeviceError& error) {
  throw CrashFault(error);
}

void HostHarness::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (request.has_id()) {
    outputs_.NoteReference(loaded_.at(request.id()).longest);
    *reply.mutable_run() = ToMessage(Run(loaded_.at(request.id()), 0));
  }
  for (HostBuffer& buffer : buffers_) buffer.KeepRightOutput();
  outputs_.RunReference(request, reply);
}

void HostHarness::Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) {
  Loaded& loaded = loaded_.at(id);
  *reply.mutable_run() = ToMessage(Run(loaded, poison_round));
  outputs_.Check(reply).get();
  if (reply.status() == v1::TRIAL_STATUS_OK || loaded.bands.size() == 1) return;
  absl::StrAppend(reply.mutable_detail(), "\nIt ran in ", loaded.bands.size(),
                  " bands. If it is right in one, the halo in [bands] is too short, or the kernel "
                  "depends on a position within the whole.");
}

absl::StatusOr<worker::Run> HostHarness::Time(int64_t id) {
  Loaded& loaded = loaded_.at(id);
  if (!loaded.has_run) Run(loaded, std::nullopt);  // The warm-up.
  return ToMessage(Run(loaded, std::nullopt));
}

v1::StageTimings HostHarness::TimeStages(int64_t id) {
  Loaded& loaded = loaded_.at(id);
  Run(loaded, std::nullopt);  // The warm-up.
  std::vector<runtime::HostRun> runs;
  for (absl::Duration spent; runs.size() < kMostStageRuns && spent < kStageBudget;) {
    spent += runs.emplace_back(Run(loaded, std::nullopt)).wall;
  }
  std::ranges::sort(runs, {}, &runtime::HostRun::wall);
  const runtime::HostRun& typical = runs[(runs.size() - 1) / 2];
  v1::StageTimings stages;
  stages.set_upload_ms(absl::ToDoubleMilliseconds(typical.staging));
  stages.set_compute_ms(absl::ToDoubleMilliseconds(typical.wall - typical.staging));
  if (typical.kernels > absl::ZeroDuration()) {
    stages.set_kernel_ms(absl::ToDoubleMilliseconds(typical.kernels));
  }
  stages.set_bands(static_cast<int32_t>(loaded.bands.size()));
  return stages;
}

}  // namespace hone
