#include "client/cpp/client_impl.h"

#include <thread>

#include "client/cpp/bindings.h"
#include "client/cpp/errors.h"
#include "client/cpp/fork_guard.h"
#include "core/base/text.h"
#include "runtime/opencl/backend.h"

namespace hone::library {
namespace {

constexpr std::chrono::milliseconds kCheckPollInterval(50);

std::unique_ptr<runtime::Device> Borrow(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) throw BadInput("the context or the device is null");
  return runtime::opencl::BorrowDevice(context, device);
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

ClientImpl::ClientImpl(cl_context context, cl_device_id device, const Options& options)
    : options_(options),
      device_(Borrow(context, device)),
      link_(device_->info()),
      modules_(device_->compiler(), /*kept_count=*/0),
      chooser_(options, link_, modules_),
      queues_(*device_),
      refresher_(*device_, studies_, link_, chooser_) {}

std::shared_ptr<ServedStudy> ClientImpl::Find(std::string_view workload, List<Size> sizes,
                                              Objective objective) {
  RefuseInForkedChild();
  if (std::shared_ptr<ServedStudy> study = studies_.Find(workload, sizes, objective)) return study;
  v1::StudySelector selector = Select(workload, sizes, options_.warm, objective);
  std::shared_ptr<Executable> trusted;
  if (chooser_.ranges() != nullptr && objective != Objective::kEndToEnd) {
    trusted = chooser_.ranges()->Choose(workload, sizes);
  }
  // No answer has revision 0, so the refresher soon asks the daemon about a plan that was chosen
  // here.
  std::shared_ptr<ServedStudy> study =
      trusted
          ? std::make_shared<ServedStudy>(std::move(selector), /*revision=*/0, std::move(trusted))
          : Fetch(selector);
  refresher_.Start();
  return studies_.Add(workload, sizes, objective, std::move(study));
}

std::shared_ptr<Executable> ClientImpl::Run(cl_command_queue queue, std::string_view workload,
                                            List<Size> sizes, List<Binding> buffers,
                                            List<cl_event> wait_for, cl_event* done) {
  if (options_.objective == Objective::kEndToEnd) {
    throw BadInput("an end-to-end plan is checked only on the host's memory; call RunOnHost");
  }
  const std::shared_ptr<BorrowedQueue> on = queues_.Get(queue);
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes, options_.objective);
  while (true) {
    ServedStudy::Use use = study->StartRun(on->queue->is_timed());
    Executable& executable = *use.executable;
    try {
      const RunEvents events =
          executable.Enqueue(*on, BindMemory(executable.buffers(), buffers, *device_), wait_for,
                             use.timed || done != nullptr);
      if (use.timed) study->AddSample(use, events);
      if (done != nullptr) clRetainEvent(*done = static_cast<cl_event>(events.done.native()));
      return std::move(use.executable);
    } catch (const NoRoom&) {
      if (!study->FallBack(use)) throw;
    }
  }
}

std::shared_ptr<Executable> ClientImpl::RunOnHost(std::string_view workload, List<Size> sizes,
                                                  List<HostBinding> buffers) {
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes, Objective::kEndToEnd);
  const std::scoped_lock lock(pipeline_mutex_);
  ServedStudy::Use use = study->StartRun(/*can_time=*/true);
  const std::vector<std::byte*> host = BindMemory(use.executable->buffers(), buffers);
  if (!pipeline_) pipeline_.emplace(*device_);
  const runtime::HostRun run = pipeline_->Run(use.executable->bands(), host);
  if (use.timed) study->AddSample(use, run.wall);
  return std::move(use.executable);
}

v1::GetProfileResponse ClientImpl::GetProfile(std::string_view workload, List<Size> sizes) {
  RefuseInForkedChild();
  return ValueOrThrow(link_.GetProfile(Select(workload, sizes, options_.warm, options_.objective),
                                       options_.start_daemon));
}

std::shared_ptr<ServedStudy> ClientImpl::Fetch(const v1::StudySelector& selector) {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const v1::GetBestResponse answer = ValueOrThrow(link_.GetBest(selector, options_.start_daemon));
    if (auto executable = chooser_.Choose(selector, answer)) {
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
