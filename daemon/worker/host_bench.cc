#include "daemon/worker/host_bench.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/banding.h"

namespace hone {
namespace {

// Stages are those of the median among this many runs, or among those that fit the budget.
constexpr size_t kMostStageRuns = 15;
constexpr absl::Duration kStageBudget = absl::Milliseconds(500);

}  // namespace

HostBench::HostBench(const Context& context, Inspector& inspector, const worker::Allocate& study)
    : context_(context),
      sizes_(study.sizes().begin(), study.sizes().end()),
      pipeline_(context.context, context.device),
      guarded_(context, inspector) {
  for (const worker::BufferSetup& setup : study.buffers()) {
    buffers_.emplace_back(context, inspector, setup, static_cast<int>(buffers_.size()));
  }
}

absl::StatusOr<worker::Reply> HostBench::Handle(const worker::Request& request) {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  if (request.has_upload()) {
    buffers_.at(request.upload().buffer()).Upload(request.upload());
  } else if (request.has_generate()) {
    for (size_t k = 0; k < buffers_.size(); ++k) {
      HONE_RETURN_IF_ERROR(buffers_[k].Generate(sizes_, expr::RandomBits(request.generate(), k)));
    }
  } else if (request.has_prepare()) {
    Prepare(request.prepare());
  } else if (request.has_release()) {
    prepared_.erase(request.release());
  } else if (request.has_adopt()) {
    if (request.adopt().has_id()) Run(prepared_.at(request.adopt().id()), 0, reply);
    for (HostBuffer& buffer : buffers_) buffer.Adopt(request.adopt(), reply);
  } else if (request.has_check()) {
    Check(request.check(), reply);
  } else if (request.has_time_stages()) {
    TimeStages(prepared_.at(request.time_stages()), reply);
  } else {
    Prepared& prepared = prepared_.at(request.time());
    if (!prepared.has_run) Run(prepared, std::nullopt, reply);
    Run(prepared, std::nullopt, reply);
  }
  return reply;
}

void HostBench::Prepare(const worker::Prepare& prepare) {
  if (prepared_.contains(prepare.id())) return;
  const Program longest(context_, LongestBand(prepare.plan()));
  try {
    pipeline_.Reserve(prepare.plan());
    guarded_.Prepare(longest);
  } catch (const cl::Error& error) {
    throw Fault{v1::TRIAL_STATUS_LAUNCH_FAILED,
                "its bands' buffers do not fit: " + ErrorText(error),
                /*tainted=*/true};
  }
  prepared_[prepare.id()] = {prepare.plan(), longest.built(), longest.local_bytes()};
}

HostRun HostBench::Run(Prepared& prepared, std::optional<int> poison_round, worker::Reply& reply) {
  std::vector<std::byte*> host;
  for (HostBuffer& buffer : buffers_) {
    buffer.Restore();
    host.push_back(buffer.data());
  }
  HostRun run;
  try {
    BandKernels kernels(prepared.program, prepared.plan);
    const auto check = [&](const v1::Band& band, const std::vector<cl::Buffer>& memory) {
      return guarded_.Run(kernels, prepared.plan, band, memory, prepared.local_bytes,
                          *poison_round);
    };
    run = pipeline_.Run(prepared.program, prepared.plan, host,
                        poison_round ? Pipeline::Compute(check) : nullptr);
  } catch (const cl::Error& error) {
    const bool refused = absl::StrContains(error.what(), "Kernel");
    throw Fault{
        refused ? v1::TRIAL_STATUS_LAUNCH_FAILED : v1::TRIAL_STATUS_CRASHED,
        absl::StrCat(refused ? "a band's launch was refused: "
                             : "the device failed while it ran, as it does on a bad address: ",
                     ErrorText(error)),
        /*tainted=*/true};
  }
  prepared.has_run = true;
  reply.set_time_ns(absl::ToInt64Nanoseconds(run.wall));
  context_.tally.kernel_time += run.kernels;
  context_.tally.transfer_time += run.transfers;
  context_.tally.launch_count += run.launch_count;
  ++context_.tally.run_count;
  return run;
}

void HostBench::Check(const worker::Check& check, worker::Reply& reply) {
  Prepared& prepared = prepared_.at(check.id());
  Run(prepared, check.has_poison_round() ? std::optional(check.poison_round()) : std::nullopt,
      reply);
  for (HostBuffer& buffer : buffers_) {
    if (reply.status() == v1::TRIAL_STATUS_OK) buffer.CheckOutput(reply);
  }
  if (reply.status() == v1::TRIAL_STATUS_OK || prepared.plan.bands_size() == 1) return;
  absl::StrAppend(reply.mutable_detail(), "\nIt ran in ", prepared.plan.bands_size(),
                  " bands. If it is right in one, the halo in [bands] is too short, or the kernel "
                  "depends on a position within the whole.");
}

void HostBench::TimeStages(Prepared& prepared, worker::Reply& reply) {
  Run(prepared, std::nullopt, reply);  // The warm-up.
  std::vector<HostRun> runs;
  for (absl::Duration spent; runs.size() < kMostStageRuns && spent < kStageBudget;) {
    spent += runs.emplace_back(Run(prepared, std::nullopt, reply)).wall;
  }
  std::ranges::sort(runs, {}, &HostRun::wall);
  const HostRun& typical = runs[(runs.size() - 1) / 2];
  reply.set_time_ns(absl::ToInt64Nanoseconds(typical.wall));
  v1::StageTimings& stages = *reply.mutable_stages();
  stages.set_upload_ms(absl::ToDoubleMilliseconds(typical.staging));
  stages.set_compute_ms(absl::ToDoubleMilliseconds(typical.wall - typical.staging));
  if (typical.kernels > absl::ZeroDuration()) {
    stages.set_kernel_ms(absl::ToDoubleMilliseconds(typical.kernels));
  }
  stages.set_bands(prepared.plan.bands_size());
}

worker::Reply HostBench::TimeStages(const Bench& bench, const Program& program) {
  for (int k = 0; k < program.plan().buffers_size(); ++k) {
    if (program.plan().buffers(k).role() == v1::BUFFER_ROLE_OUT) continue;
    buffers_[k].CopyInitial(bench.buffer(k).initial());
  }
  Prepared prepared{InOneBand(program.plan()), program.built()};
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  TimeStages(prepared, reply);
  return reply;
}

}  // namespace hone
