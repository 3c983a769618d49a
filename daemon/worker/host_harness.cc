#include "daemon/worker/host_harness.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/planning/banding.h"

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
    : context_(context),
      sizes_(study.sizes().begin(), study.sizes().end()),
      pipeline_(context.device()),
      guarded_(context) {
  for (const worker::BufferSetup& setup : study.buffers()) {
    buffers_.emplace_back(context, setup, static_cast<int>(buffers_.size()));
  }
}

absl::Status HostHarness::Generate(uint64_t seed) {
  for (size_t k = 0; k < buffers_.size(); ++k) {
    HONE_RETURN_IF_ERROR(buffers_[k].Generate(sizes_, expr::RandomBits(seed, k)));
  }
  return absl::OkStatus();
}

void HostHarness::CopyInputs(Harness& other) {
  for (int k = 0; k < std::ssize(buffers_); ++k) {
    buffers_[k].CopyInitial(other.ContentsOf(k, /*output=*/false));
  }
}

void HostHarness::Prepare(int64_t id, const v1::Plan& plan, bool for_checks) {
  if (prepared_.contains(id)) return;
  const BuiltPlan longest = BuildPlan(context_.device(), context_.modules(), LongestBand(plan));
  Prepared& prepared =
      prepared_[id] = {runtime::LoadBands(plan, longest.module).value(), longest.local_bytes};
  try {
    pipeline_.Reserve(prepared.bands);
    if (for_checks) guarded_.Prepare(longest);
  } catch (const runtime::DeviceError& error) {
    throw NoRoomFault("its bands' buffers", error);
  }
}

runtime::HostRun HostHarness::Run(Prepared& prepared, std::optional<int> poison_round) try {
  std::vector<std::byte*> host;
  for (HostBuffer& buffer : buffers_) {
    buffer.Restore();
    host.push_back(buffer.data());
  }
  const auto check = [&](runtime::PlanRunner& band, std::span<const runtime::Memory> memory) {
    return guarded_.Run(band, memory, prepared.local_bytes, *poison_round);
  };
  const runtime::HostRun run = pipeline_.Run(
      prepared.bands, host, poison_round ? runtime::Pipeline::Compute(check) : nullptr);
  prepared.has_run = true;
  context_.CountRuns(1, run.launch_count, run.kernels);
  context_.CountTransfers(run.transfers);
  return run;
} catch (const runtime::DeviceError& error) {
  throw CrashFault(error);
}

void HostHarness::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (request.has_id()) *reply.mutable_run() = ToMessage(Run(prepared_.at(request.id()), 0));
  for (HostBuffer& buffer : buffers_) buffer.RunReference(request, reply);
}

void HostHarness::Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) {
  Prepared& prepared = prepared_.at(id);
  *reply.mutable_run() = ToMessage(Run(prepared, poison_round));
  for (HostBuffer& buffer : buffers_) {
    if (reply.status() == v1::TRIAL_STATUS_OK) buffer.CheckOutput(reply);
  }
  if (reply.status() == v1::TRIAL_STATUS_OK || prepared.bands.size() == 1) return;
  absl::StrAppend(reply.mutable_detail(), "\nIt ran in ", prepared.bands.size(),
                  " bands. If it is right in one, the halo in [bands] is too short, or the kernel "
                  "depends on a position within the whole.");
}

absl::StatusOr<worker::Run> HostHarness::Time(int64_t id) {
  Prepared& prepared = prepared_.at(id);
  if (!prepared.has_run) Run(prepared, std::nullopt);  // The warm-up.
  return ToMessage(Run(prepared, std::nullopt));
}

v1::StageTimings HostHarness::TimeStages(int64_t id) {
  Prepared& prepared = prepared_.at(id);
  Run(prepared, std::nullopt);  // The warm-up.
  std::vector<runtime::HostRun> runs;
  for (absl::Duration spent; runs.size() < kMostStageRuns && spent < kStageBudget;) {
    spent += runs.emplace_back(Run(prepared, std::nullopt)).wall;
  }
  std::ranges::sort(runs, {}, &runtime::HostRun::wall);
  const runtime::HostRun& typical = runs[(runs.size() - 1) / 2];
  v1::StageTimings stages;
  stages.set_upload_ms(absl::ToDoubleMilliseconds(typical.staging));
  stages.set_compute_ms(absl::ToDoubleMilliseconds(typical.wall - typical.staging));
  if (typical.kernels > absl::ZeroDuration()) {
    stages.set_kernel_ms(absl::ToDoubleMilliseconds(typical.kernels));
  }
  stages.set_bands(static_cast<int32_t>(prepared.bands.size()));
  return stages;
}

}  // namespace hone
