#include "daemon/counter/simulation.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "core/workload/planning/planner.h"
#include "daemon/counter/compiler.h"
#include "daemon/counter/loaded_launch.h"
#include "daemon/counter/oclgrind.h"
#include "daemon/counter/sampling.h"
#include "daemon/counter/work_group_runner.h"
#include "runtime/bound_plan.h"

namespace hone::counter {
namespace {

constexpr int kDefaultWaveSize = 32;
constexpr int kWidestWave = 64;
// Counting needs one whole work-group of each launch, and may take this many budgets to get them.
constexpr int kMostBudgets = 6;

// Oclgrind would run every work-group, one work-item at a time. This plugin takes over when a
// launch's first work-group begins, runs `body` instead, and ends the launch with an exception.
// Oclgrind then has no current work-item, and reports all accesses as the work-group's.
class LaunchPlugin : public oclgrind::Plugin {
 public:
  using Body = std::function<void(const oclgrind::KernelInvocation&)>;

  LaunchPlugin(oclgrind::Context& context, GroupMonitor& monitor)
      : Plugin(&context), context_(context), monitor_(monitor) {
    context_.registerPlugin(this);
  }
  ~LaunchPlugin() override { context_.unregisterPlugin(this); }

  absl::Status Launch(const OclgrindLaunch& launch, Body body) {
    body_ = std::move(body);
    status_ = absl::UnimplementedError("Oclgrind cannot start the launch");
    oclgrind::KernelInvocation::run(&context_, launch.kernel.get(), launch.dimensions, {0, 0, 0},
                                    launch.global, launch.local);
    return status_;
  }

 private:
  bool isThreadSafe() const override { return false; }
  void kernelBegin(const oclgrind::KernelInvocation* launch) override { launch_ = launch; }

  void workGroupBegin(const oclgrind::WorkGroup* /*group*/) override {
    try {
      body_(*launch_);
      status_ = absl::OkStatus();
    } catch (const oclgrind::FatalError& error) {
      status_ = absl::UnimplementedError(absl::StrCat("Oclgrind cannot run it: ", error.what()));
    }
    throw oclgrind::FatalError("the launch is over", "", 0);
  }

  using Plugin::memoryLoad;
  using Plugin::memoryStore;
  void memoryLoad(const oclgrind::Memory* memory, const oclgrind::WorkGroup* /*group*/,
                  size_t address, size_t size) override {
    monitor_.Access(*memory, AccessKind::kRead, address, size);
  }
  void memoryStore(const oclgrind::Memory* memory, const oclgrind::WorkGroup* /*group*/,
                   size_t address, size_t size, const uint8_t* data) override {
    monitor_.Access(*memory, AccessKind::kWrite, address, size, data);
  }

  oclgrind::Context& context_;
  GroupMonitor& monitor_;
  Body body_;
  const oclgrind::KernelInvocation* launch_ = nullptr;
  absl::Status status_;
};

// Runs the work-groups of launch `k` that the request's mode needs. Returns whether they all ran.
bool RunGrid(const Grid& grid, const worker::Simulate& request, int k, absl::Duration start,
             v1::ExecutionStats& total) {
  const absl::Duration budget = absl::Nanoseconds(request.budget_ns());
  if (request.mode() == worker::Simulate::MODE_CHECK_ALL)
    return RunAll(grid, start + budget, total);
  if (request.mode() == worker::Simulate::MODE_CHECK_ENDS) {
    return RunEnds(grid, start + budget, total);
  }
  // Each launch gets an equal share of the time left. In counting, it gets at least budget / count.
  const absl::Duration now = ProcessorTime();
  const int count = request.plan().launches_size();
  const absl::Duration share = (start + budget - now) / (count - k);
  if (request.mode() == worker::Simulate::MODE_COUNT) {
    return RunSample(grid, now + std::max(share, budget / count), start + kMostBudgets * budget,
                     total);
  }
  // In order to run whole, a launch may take half of each later launch's share.
  const absl::Duration least = budget / (2 * count);
  const absl::Duration deadline = now + std::max(share, least);
  return RunSpread(grid, deadline, std::max(deadline, start + budget - least * (count - k - 1)),
                   total);
}

class Simulation {
 public:
  // The references must outlive this object.
  Simulation(const worker::Simulate& request, const v1::Device& device,
             std::deque<LazyBuffer>& buffers, const runtime::CallValues& values,
             runtime::BoundPlan plan)
      : request_(request),
        device_(device),
        buffers_(buffers),
        values_(values),
        plan_(std::move(plan)),
        wave_size_(std::clamp(device.has_wave_size() ? device.wave_size() : kDefaultWaveSize, 1,
                              kWidestWave)) {}

  absl::StatusOr<worker::Reply> Run() {
    InstallSubGroups(current_);
    HONE_ASSIGN_OR_RETURN(program_, Compile(context_, request_.plan(), device_, checks()));
    for (size_t k = 0; k < plan_.first_prepared; ++k)
      HONE_RETURN_IF_ERROR(AddBuffer(k, plan_.buffers[k]));
    worker::Reply reply;
    HONE_ASSIGN_OR_RETURN(bool finished, Prepare());
    if (!finished && !checks()) {
      return absl::UnimplementedError("preparing takes Oclgrind too long; try smaller sizes");
    }
    if (finished) {
      HONE_ASSIGN_OR_RETURN(finished, RunLaunches(*reply.mutable_simulated()->mutable_stats()));
    }
    HONE_RETURN_IF_ERROR(monitor_.error());
    const std::optional<KernelFault>& fault = monitor_.fault();
    if (fault && monitor_.has_used_sub_groups() && !device_.has_wave_size()) {
      return absl::UnimplementedError(
          absl::StrCat("the device does not report its sub-groups' size; with ", wave_size_,
                       " it would fail: ", fault->detail));
    }
    reply.mutable_simulated()->set_finished(finished && !fault);
    reply.set_status(fault ? fault->status : v1::TRIAL_STATUS_OK);
    if (fault) reply.set_detail(fault->detail);
    return reply;
  }

 private:
  bool checks() const { return request_.mode() != worker::Simulate::MODE_COUNT; }

  absl::Status AddBuffer(size_t position, const v1::Buffer& layout) {
    if (position >= plan_.first_scratch) {
      HONE_ASSIGN_OR_RETURN(LazyBuffer buffer, LazyBuffer::Create(layout));
      buffers_.push_back(std::move(buffer));
    }
    LazyBuffer& buffer = position < plan_.first_scratch ? buffers_[position] : buffers_.back();
    const int64_t offset = position < values_.offsets.size() ? values_.offsets[position] : 0;
    HONE_ASSIGN_OR_RETURN(const size_t address, memory_.Add(position, buffer, offset));
    monitor_.AddBuffer(address, buffer);
    return absl::OkStatus();
  }

  // Makes the prepared buffers that the launch is the first to take.
  absl::Status AddPreparedBuffers(const runtime::BoundLaunch& launch) {
    for (size_t k = plan_.first_prepared; k < plan_.buffers.size(); ++k) {
      if (memory_.Has(k) || !launch.Takes(k)) continue;
      v1::Buffer layout = plan_.buffers[k];
      const v1::StoredCount count = layout.first_extent();
      if (const size_t holder = plan_.PositionOf(count.buffer());
          holder < k && memory_.Has(holder)) {
        const Element& element = ElementOf(plan_.buffers[holder].type());
        const std::byte* stored = memory_.at(holder).data() + count.index() * element.size_bytes;
        HONE_ASSIGN_OR_RETURN(layout, WithFirstExtent(layout, ValueOf(count, element, stored)));
      }
      HONE_RETURN_IF_ERROR(AddBuffer(k, layout));
    }
    return absl::OkStatus();
  }

  // `choose` runs some or all of the launch's work-groups, and gives the result.
  absl::StatusOr<bool> RunLaunch(const runtime::BoundLaunch& bound, const v1::Launch& written,
                                 const std::function<bool(const Grid&)>& choose) {
    HONE_RETURN_IF_ERROR(AddPreparedBuffers(bound));
    HONE_ASSIGN_OR_RETURN(const OclgrindLaunch loaded,
                          LoadLaunch(*program_, bound, memory_, values_));
    const InstructionInfos infos = ClassifyInstructions(*loaded.kernel->getFunction());
    monitor_.BeginLaunch(FindEffects(infos, written));
    bool finished = false;
    HONE_RETURN_IF_ERROR(plugin_.Launch(loaded, [&](const oclgrind::KernelInvocation& launch) {
      const oclgrind::Size3 groups = launch.getNumGroups();
      int64_t ended = 0;
      const auto run = [&](int64_t index, absl::Duration deadline) {
        if (index != ended) monitor_.NoteSkippedGroups();
        WorkGroupRunner group(launch, index, wave_size_, infos, current_, monitor_);
        if (!group.Run(deadline)) return std::optional<v1::ExecutionStats>();
        ++ended;
        return std::optional(monitor_.stats());
      };
      const Grid grid{static_cast<int64_t>(groups.x * groups.y * groups.z), run,
                      [&] { return monitor_.has_failed(); }};
      finished = choose(grid);
      monitor_.EndLaunch(ended == grid.count);
    }));
    return finished;
  }

  // Preparing must run whole, since the run's every address may depend on it. It has a budget of
  // its own, and is not counted.
  absl::StatusOr<bool> Prepare() {
    const absl::Duration deadline = ProcessorTime() + absl::Nanoseconds(request_.budget_ns());
    v1::ExecutionStats ignored;
    for (int k = 0; k < request_.plan().prepare_size(); ++k) {
      HONE_ASSIGN_OR_RETURN(
          const bool finished,
          RunLaunch(plan_.prepare[k], request_.plan().prepare(k),
                    [&](const Grid& grid) { return RunAll(grid, deadline, ignored); }));
      if (!finished || monitor_.has_failed()) return false;
    }
    monitor_.EndPreparing();
    return true;
  }

  absl::StatusOr<bool> RunLaunches(v1::ExecutionStats& total) {
    const absl::Duration start = ProcessorTime();
    const bool runs_every_launch = request_.mode() == worker::Simulate::MODE_CHECK_SPREAD;
    bool finished = true;
    for (int k = 0; k < request_.plan().launches_size(); ++k) {
      if ((!finished && !runs_every_launch) || monitor_.has_failed()) return false;
      HONE_ASSIGN_OR_RETURN(
          const bool has_run,
          RunLaunch(plan_.launches[k], request_.plan().launches(k),
                    [&](const Grid& grid) { return RunGrid(grid, request_, k, start, total); }));
      finished = finished && has_run;
    }
    monitor_.CheckOutputs();
    return finished;
  }

  const worker::Simulate& request_;
  const v1::Device& device_;
  std::deque<LazyBuffer>& buffers_;
  const runtime::CallValues& values_;
  const runtime::BoundPlan plan_;
  const int wave_size_;
  SubGroup current_;
  oclgrind::Context context_;
  std::unique_ptr<oclgrind::Program> program_;
  OclgrindBuffers memory_{*context_.getGlobalMemory(), plan_.buffers.size()};
  GroupMonitor monitor_{AddressMap(*context_.getGlobalMemory()), checks()};
  LaunchPlugin plugin_{context_, monitor_};
};

}  // namespace

absl::StatusOr<worker::Reply> Simulate(const worker::Simulate& request, const v1::Device& device,
                                       std::deque<LazyBuffer>& buffers,
                                       runtime::CallValues values) {
  HONE_ASSIGN_OR_RETURN(runtime::BoundPlan plan, runtime::Bind(request.plan()));
  runtime::FitOffsets(plan, values);
  return Simulation(request, device, buffers, values, std::move(plan)).Run();
}

}  // namespace hone::counter
