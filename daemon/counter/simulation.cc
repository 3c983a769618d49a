#include "daemon/counter/simulation.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <memory>
#include <span>
#include <sstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "daemon/counter/compiler.h"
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

// One of a plan's launches, in Oclgrind's terms.
struct OclgrindLaunch {
  std::unique_ptr<oclgrind::Kernel> kernel;  // With its arguments set.
  unsigned dimensions = 1;
  oclgrind::Size3 global{1, 1, 1};
  oclgrind::Size3 local{1, 1, 1};
};

constexpr size_t kLargestChosenGroup = 256;

absl::StatusOr<std::unique_ptr<oclgrind::Kernel>> LoadKernel(oclgrind::Program& program,
                                                             const std::string& name) {
  // Oclgrind gives its reason only on standard error, under a heading.
  const std::ostringstream complaint;
  std::streambuf* const errors = std::cerr.rdbuf(complaint.rdbuf());
  std::unique_ptr<oclgrind::Kernel> kernel(program.createKernel(name));
  std::cerr.rdbuf(errors);
  if (kernel != nullptr) return kernel;
  const std::vector<std::string> lines = absl::StrSplit(complaint.str(), '\n', absl::SkipEmpty());
  return absl::UnimplementedError(
      absl::StrCat("Oclgrind cannot load kernel ", name, lines.size() > 1 ? ": " + lines[1] : ""));
}

void SetArgument(oclgrind::Kernel& kernel, unsigned index, const runtime::BoundArgument& argument,
                 std::span<const size_t> addresses) {
  std::vector<std::byte> bytes(sizeof(size_t));
  if (const auto* scalar = std::get_if<runtime::ScalarArgument>(&argument)) bytes = scalar->bytes;
  oclgrind::TypedValue value{static_cast<unsigned>(bytes.size()), 1,
                             reinterpret_cast<unsigned char*>(bytes.data())};
  if (const auto* buffer = std::get_if<runtime::BufferArgument>(&argument)) {
    value.setPointer(addresses[buffer->position]);
  } else if (const auto* local = std::get_if<runtime::LocalArgument>(&argument)) {
    value = {static_cast<unsigned>(local->size_bytes), 1, nullptr};
  }
  kernel.setArgument(index, value);
}

// `addresses` has each buffer's, by its position in the plan. Where the driver would choose the
// work-group, it is the largest of up to 256 work-items that divides the launch.
absl::StatusOr<OclgrindLaunch> LoadLaunch(oclgrind::Program& program,
                                          const runtime::BoundLaunch& launch,
                                          std::span<const size_t> addresses) {
  OclgrindLaunch bound{.dimensions = static_cast<unsigned>(launch.global_size.size())};
  HONE_ASSIGN_OR_RETURN(bound.kernel, LoadKernel(program, launch.kernel));
  if (bound.kernel->getNumArguments() != launch.arguments.size()) {
    return absl::UnimplementedError("in Oclgrind, kernel " + launch.kernel +
                                    " has other arguments");
  }
  for (unsigned k = 0; k < launch.arguments.size(); ++k) {
    SetArgument(*bound.kernel, k, launch.arguments[k], addresses);
  }
  std::array<size_t, 3> required{};
  bound.kernel->getRequiredWorkGroupSize(required.data());
  size_t room = kLargestChosenGroup;
  for (unsigned d = 0; d < launch.global_size.size(); ++d) {
    bound.global[d] = launch.global_size[d];
    bound.local[d] = launch.local_size.empty() ? required[d] : launch.local_size[d];
    if (bound.local[d] != 0) continue;
    for (bound.local[d] = room; bound.global[d] % bound.local[d] != 0;) --bound.local[d];
    room /= bound.local[d];
  }
  return bound;
}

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

}  // namespace

absl::StatusOr<worker::Reply> Simulate(const worker::Simulate& request, const v1::Device& device,
                                       std::deque<LazyBuffer>& buffers) {
  const v1::Plan& plan = request.plan();
  HONE_ASSIGN_OR_RETURN(const runtime::BoundPlan bound_plan, runtime::Bind(plan));
  for (const v1::Buffer& scratch : plan.scratch()) {
    HONE_ASSIGN_OR_RETURN(LazyBuffer buffer, LazyBuffer::Create(scratch));
    buffers.push_back(std::move(buffer));
  }
  const bool checks = request.mode() != worker::Simulate::MODE_COUNT;
  SubGroup current;
  InstallSubGroups(current);
  oclgrind::Context context;
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<oclgrind::Program> program,
                        Compile(context, plan, device, checks));
  std::vector<size_t> addresses;
  std::map<size_t, LazyBuffer*> by_number;
  for (LazyBuffer& buffer : buffers) {
    const size_t address = context.getGlobalMemory()->createHostBuffer(
        buffer.layout().size_bytes(), buffer.data(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
    if (address == 0) return absl::UnimplementedError("the buffers are too large for Oclgrind");
    addresses.push_back(address);
    by_number[context.getGlobalMemory()->extractBuffer(address)] = &buffer;
  }
  GroupMonitor monitor(AddressMap(*context.getGlobalMemory(), std::move(by_number)), checks);
  LaunchPlugin plugin(context, monitor);
  const int wave_size =
      std::clamp(device.has_wave_size() ? device.wave_size() : kDefaultWaveSize, 1, kWidestWave);

  worker::Reply reply;
  const absl::Duration start = ProcessorTime();
  bool finished = true;
  const bool runs_every_launch = request.mode() == worker::Simulate::MODE_CHECK_SPREAD;
  int k = 0;
  for (; k < plan.launches_size() && (finished || runs_every_launch) && !monitor.has_failed();
       ++k) {
    HONE_ASSIGN_OR_RETURN(const OclgrindLaunch bound,
                          LoadLaunch(*program, bound_plan.launches[k], addresses));
    const InstructionInfos infos = ClassifyInstructions(*bound.kernel->getFunction());
    monitor.BeginLaunch(FindEffects(infos, plan.launches(k)));
    HONE_RETURN_IF_ERROR(plugin.Launch(bound, [&](const oclgrind::KernelInvocation& launch) {
      const oclgrind::Size3 groups = launch.getNumGroups();
      int64_t ended = 0;
      const auto run = [&](int64_t index, absl::Duration deadline) {
        if (index != ended) monitor.NoteSkippedGroups();
        WorkGroupRunner group(launch, index, wave_size, infos, current, monitor);
        if (!group.Run(deadline)) return std::optional<v1::ExecutionStats>();
        ++ended;
        return std::optional(monitor.stats());
      };
      const Grid grid{static_cast<int64_t>(groups.x * groups.y * groups.z), run,
                      [&] { return monitor.has_failed(); }};
      v1::ExecutionStats& total = *reply.mutable_simulated()->mutable_stats();
      finished = RunGrid(grid, request, k, start, total) && finished;
      monitor.EndLaunch(ended == grid.count);
    }));
  }
  if (k == plan.launches_size()) monitor.CheckOutputs();
  HONE_RETURN_IF_ERROR(monitor.error());
  const std::optional<KernelFault>& fault = monitor.fault();
  if (fault && monitor.has_used_sub_groups() && !device.has_wave_size()) {
    return absl::UnimplementedError(
        absl::StrCat("the device does not report its sub-groups' size; with ", wave_size,
                     " it would fail: ", fault->detail));
  }
  reply.mutable_simulated()->set_finished(finished && !fault);
  reply.set_status(fault ? fault->status : v1::TRIAL_STATUS_OK);
  if (fault) reply.set_detail(fault->detail);
  return reply;
}

}  // namespace hone::counter
