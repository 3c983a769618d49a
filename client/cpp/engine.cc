#include "client/cpp/engine.h"

#include <thread>

#include "client/cpp/bindings.h"
#include "client/cpp/errors.h"
#include "core/base/text.h"

namespace hone::library {
namespace {

constexpr std::chrono::milliseconds kCheckPollInterval(50);

v1::Device Identify(const cl::Device& device) {
  v1::Device identity;
  identity.set_name(CleanInfo(device.getInfo<CL_DEVICE_NAME>()));
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  identity.set_platform(CleanInfo(platform.getInfo<CL_PLATFORM_NAME>()));
  identity.set_driver_version(CleanInfo(device.getInfo<CL_DRIVER_VERSION>()));
  identity.set_compute_units(static_cast<int32_t>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()));
  identity.set_max_work_group_size(
      static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()));
  identity.set_local_memory_bytes(static_cast<int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()));
  return identity;
}

v1::StudySelector Select(std::string_view workload, List<Size> sizes, bool warm,
                         Objective objective) {
  v1::StudySelector selector;
  selector.set_workload(std::string(workload));
  selector.set_cache_mode(warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  if (objective == Objective::kEndToEnd) selector.set_objective(v1::OBJECTIVE_END_TO_END);
  if (objective == Objective::kEnergy) selector.set_objective(v1::OBJECTIVE_ENERGY);
  for (const Size& size : sizes) {
    const std::string name = ValidUtf8(std::string(size.name));
    if (!selector.mutable_sizes()->insert({name, size.value}).second) {
      throw BadInput("size ", name, " is given twice");
    }
  }
  return selector;
}

}  // namespace

Engine::Engine(const cl::Context& context, const cl::Device& device, const Options& options)
    : options_(options),
      context_(context()),
      device_(device),
      link_(Identify(device)),
      programs_(context, device),
      lanes_(context(), device()),
      refresher_(studies_, link_, programs_, options.allow_unchecked) {}

std::shared_ptr<ServedStudy> Engine::Find(std::string_view workload, List<Size> sizes,
                                          Objective objective) {
  if (std::shared_ptr<ServedStudy> study = studies_.Find(workload, sizes, objective)) return study;
  std::shared_ptr<ServedStudy> study = Fetch(Select(workload, sizes, options_.warm, objective));
  refresher_.Start();
  return studies_.Add(workload, sizes, objective, std::move(study));
}

std::shared_ptr<Executable> Engine::Run(cl_command_queue queue, std::string_view workload,
                                        List<Size> sizes, List<Binding> buffers,
                                        List<cl_event> wait_for, cl_event* done) {
  if (options_.objective == Objective::kEndToEnd) {
    throw BadInput("an end-to-end plan is checked only on the host's memory; call RunOnHost");
  }
  const std::shared_ptr<Lane> lane = lanes_.For(queue);
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes);
  while (true) {
    ServedStudy::Turn turn = study->StartRun(lane->profiling);
    Executable& executable = *turn.executable;
    try {
      RunEvents events = executable.Enqueue(*lane, Bind(executable.plan(), buffers, context_),
                                            wait_for, turn.timed || done != nullptr);
      if (turn.timed) study->AddSample(turn, events);
      if (done != nullptr) *done = std::exchange(events.done(), nullptr);
      return std::move(turn.executable);
    } catch (const NoRoom&) {
      if (!study->Retreat(turn)) throw;
    }
  }
}

std::shared_ptr<Executable> Engine::RunOnHost(std::string_view workload, List<Size> sizes,
                                              List<HostBinding> buffers) {
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes, Objective::kEndToEnd);
  const std::scoped_lock lock(pipeline_mutex_);
  ServedStudy::Turn turn = study->StartRun(/*can_time=*/true);
  const v1::Plan& plan = turn.executable->plan();
  const std::vector<std::byte*> host = Bind(plan, buffers);
  if (!pipeline_) pipeline_.emplace(cl::Context(context_, /*retainObject=*/true), device_);
  const HostRun run = pipeline_->Run(turn.executable->program(), plan, host);
  if (turn.timed) study->AddSample(turn, run.wall);
  return std::move(turn.executable);
}

v1::GetProfileResponse Engine::GetProfile(std::string_view workload, List<Size> sizes) {
  return ValueOrThrow(link_.GetProfile(Select(workload, sizes, options_.warm, options_.objective),
                                       options_.start_daemon));
}

std::shared_ptr<ServedStudy> Engine::Fetch(const v1::StudySelector& selector) {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const v1::GetBestResponse answer = ValueOrThrow(link_.GetBest(selector, options_.start_daemon));
    if (auto executable = Executable::Choose(answer, options_.allow_unchecked, programs_)) {
      return std::make_shared<ServedStudy>(selector, answer.revision(), std::move(executable));
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (std::chrono::duration_cast<std::chrono::milliseconds>(waited) >= options_.check_wait) {
      if (!answer.failure().empty()) throw Error(Error::Code::kUnchecked, answer.failure());
      throw Error(Error::Code::kUnchecked,
                  absl::StrCat("no plan for ", selector.workload(),
                               " has been checked at these sizes yet, and it has no reference that "
                               "may run meanwhile; try again, or run `hone tune` on it first"));
    }
    std::this_thread::sleep_for(kCheckPollInterval);
  }
}

}  // namespace hone::library
