#include "client/cpp/client_impl.h"

#include <thread>

#include "client/cpp/bindings.h"
#include "client/cpp/errors.h"
#include "client/cpp/fork_guard.h"
#include "core/base/text.h"
#include "core/workload/data/record.h"
#include "runtime/cuda/backend.h"
#include "runtime/opencl/backend.h"

namespace hone::library {
namespace {

constexpr std::chrono::milliseconds kCheckPollInterval(50);

std::unique_ptr<runtime::Device> Borrow(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) throw BadInput("the context or the device is null");
  return runtime::opencl::BorrowDevice(context, device);
}

std::unique_ptr<runtime::Device> Borrow(CudaDevice device) {
  RefuseInForkedChild();
  return runtime::cuda::BorrowDevice(device.ordinal);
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
    : ClientImpl(Borrow(context, device), options) {}

ClientImpl::ClientImpl(CudaDevice device, const Options& options)
    : ClientImpl(Borrow(device), options) {}

ClientImpl::ClientImpl(std::unique_ptr<runtime::Device> device, const Options& options)
    : options_(options),
      device_(std::move(device)),
      link_(device_->info(), options.allow_unchecked),
      modules_(device_->compiler(), /*kept_count=*/0),
      chooser_(options, link_, modules_),
      queues_(*device_),
      refresher_(*device_, studies_, link_, chooser_) {}

cl_command_queue ClientImpl::QueueOf(CudaStream stream) const {
  RefuseInForkedChild();
  if (!takes_streams()) throw BadInput("this client is OpenCL's, and takes no stream");
  void* const native = runtime::cuda::NativeQueue(stream.handle);
  if (native == nullptr)
    throw BadInput("the per-thread default stream is not supported; create a stream");
  return static_cast<cl_command_queue>(native);
}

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
  Fetched fetched = trusted ? Fetched{/*revision=*/0, std::move(trusted)}
                            : Fetch(selector, /*is_for_operation=*/false);
  auto study = std::make_shared<ServedStudy>(std::move(selector), fetched.revision,
                                             std::move(fetched.executable));
  refresher_.Start();
  return studies_.Add(workload, sizes, objective, std::move(study));
}

void ClientImpl::RequireDeviceObjective() const {
  if (options_.objective != Objective::kEndToEnd) return;
  throw BadInput("an end-to-end plan is checked only on the host's memory; call RunOnHost");
}

std::shared_ptr<Executable> ClientImpl::Run(cl_command_queue queue, std::string_view workload,
                                            List<Size> sizes, List<Binding> arguments,
                                            List<cl_event> wait_for, cl_event* done) {
  RequireDeviceObjective();
  const std::shared_ptr<BorrowedQueue> on = queues_.Get(queue);
  return RunStudy(*on, *Find(workload, sizes, options_.objective), arguments, wait_for, done);
}

std::shared_ptr<Executable> ClientImpl::Run(cl_command_queue queue, ServedStudy& operation,
                                            List<Binding> arguments, List<cl_event> wait_for,
                                            cl_event* done) {
  Refresh(operation, /*to_latest=*/false);
  return RunStudy(*queues_.Get(queue), operation, arguments, wait_for, done);
}

std::shared_ptr<Executable> ClientImpl::RunStudy(BorrowedQueue& on, ServedStudy& study,
                                                 List<Binding> arguments, List<cl_event> wait_for,
                                                 cl_event* done) {
  if (takes_streams() && (done != nullptr || wait_for.size() > 0))
    throw BadInput("this client is CUDA's, and takes no events");
  while (true) {
    const uint64_t recording = on.queue->Recording();
    ServedStudy::Use use = study.StartRun(recording == 0 && on.queue->is_timed());
    Executable& executable = *use.executable;
    const BoundCall* constants = study.constants() ? &study.constants()->bound() : nullptr;
    try {
      const RunEvents events =
          executable.Enqueue(on, BindCall(executable.parameters(), arguments, *device_, constants),
                             wait_for, use.timed || done != nullptr, recording);
      if (use.timed) study.AddSample(use, events);
      if (done != nullptr) clRetainEvent(*done = static_cast<cl_event>(events.done.native()));
      return std::move(use.executable);
    } catch (const NoRoom&) {
      if (!study.FallBack(use)) throw;
    }
  }
}

std::shared_ptr<Executable> ClientImpl::RunOnHost(std::string_view workload, List<Size> sizes,
                                                  List<HostBinding> arguments) {
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes, Objective::kEndToEnd);
  const std::scoped_lock lock(pipeline_mutex_);
  ServedStudy::Use use = study->StartRun(/*can_time=*/true);
  runtime::CallValues values;
  const std::vector<std::byte*> host = BindCall(use.executable->parameters(), arguments, values);
  if (!pipeline_) pipeline_.emplace(*device_);
  const runtime::HostRun run = pipeline_->Run(use.executable->bands(), host, values);
  if (use.timed) study->AddSample(use, run.wall);
  return std::move(use.executable);
}

std::shared_ptr<Executable> ClientImpl::Compute(std::string_view workload, List<Size> sizes,
                                                List<HostBinding> arguments) {
  RequireDeviceObjective();
  const std::shared_ptr<ServedStudy> study = Find(workload, sizes, options_.objective);
  const Parameters parameters = study->Current()->parameters();
  runtime::CallValues values;
  const std::vector<std::byte*> host = BindCall(parameters, arguments, values);
  BorrowedQueue on(*device_, nullptr, device_->MakeQueue());
  std::vector<runtime::Memory> memory;
  std::vector<Binding> bindings;
  for (size_t k = 0; k < host.size(); ++k) {
    const v1::Buffer& buffer = parameters.buffers[k];
    const std::span bytes(host[k], buffer.size_bytes());
    memory.push_back(device_->Allocate(bytes.size()));
    bindings.emplace_back(buffer.name(), static_cast<cl_mem>(memory[k].native()));
    if (buffer.role() != v1::BUFFER_ROLE_OUT)
      on.queue->Write(memory[k], 0, bytes, {.blocks = true});
  }
  for (const HostBinding& argument : arguments) {
    if (argument.value.kind != Value::Kind::kNone)
      bindings.emplace_back(argument.name, 0).value = argument.value;
  }
  std::shared_ptr<Executable> executable = RunStudy(on, *study, bindings, {}, nullptr);
  for (size_t k = 0; k < host.size(); ++k) {
    const v1::Buffer& buffer = parameters.buffers[k];
    if (buffer.role() != v1::BUFFER_ROLE_IN)
      on.queue->Read(memory[k], 0, std::span(host[k], buffer.size_bytes()), {.blocks = true});
  }
  return executable;
}

Parameters ClientImpl::ParametersOf(std::string_view workload, List<Size> sizes) {
  RefuseInForkedChild();
  RequireDeviceObjective();
  v1::GetBestRequest only_look;
  only_look.set_no_tune(true);
  const v1::GetBestResponse answer =
      ValueOrThrow(link_.GetBest(Select(workload, sizes, options_.warm, options_.objective),
                                 options_.start_daemon, only_look));
  if (!answer.has_best() && !answer.has_stand_in())
    throw Error(Error::Code::kRefused, answer.failure());
  return Parameters(answer.has_best() ? answer.best().plan() : answer.stand_in().plan());
}

std::string ClientImpl::RegisterConstants(const v1::StudySelector& selector,
                                          const Parameters& parameters,
                                          const BoundCall& constants) {
  const std::unique_ptr<runtime::Queue> queue = device_->MakeQueue();
  std::map<std::string, std::string> contents;
  for (size_t k = 0; k < parameters.buffers.size(); ++k) {
    const v1::Buffer& buffer = parameters.buffers[k];
    if (!buffer.constant()) continue;
    const int64_t offset = constants.values.offsets.empty() ? 0 : constants.values.offsets[k];
    // The application may have barred the host from reading its own memory.
    const runtime::Memory copy = device_->Allocate(buffer.size_bytes());
    queue->Copy({constants.memory[k], static_cast<size_t>(offset * ItemBytes(buffer))}, copy,
                buffer.size_bytes(), {});
    std::string& bytes = contents[buffer.name()];
    bytes.resize(buffer.size_bytes());
    queue->Read(copy, 0, std::as_writable_bytes(std::span(bytes)), {.blocks = true});
  }
  return ValueOrThrow(link_.RegisterConstants(selector, contents));
}

ClientImpl::Fetched ClientImpl::FetchPrepared(const v1::StudySelector& selector,
                                              Constants& constants,
                                              std::optional<uint64_t> known_revision) {
  Fetched fetched = Fetch(selector, /*is_for_operation=*/true, known_revision);
  if (fetched.executable == nullptr) return fetched;
  try {
    TranslatingErrors([&] { fetched.executable->Prepare(*device_, constants); });
  } catch (const Error& error) {
    // The plan was tuned on other data, and may need far more memory for these constants.
    v1::GetBestRequest request;
    request.set_reference_only(true);
    const absl::StatusOr<v1::GetBestResponse> answer =
        link_.GetBest(selector, options_.start_daemon, request);
    if (error.code() != Error::Code::kOpenCl || !answer.ok()) throw;
    fetched.executable = Executable::Of(answer->stand_in(), modules_);
  }
  return fetched;
}

std::shared_ptr<ServedStudy> ClientImpl::Prepare(cl_command_queue queue, std::string_view workload,
                                                 List<Size> sizes, List<Binding> constants,
                                                 const OperationOptions& options) {
  const std::shared_ptr<BorrowedQueue> on = queues_.Get(queue);
  const Parameters parameters = ParametersOf(workload, sizes);
  BoundCall bound = BindConstants(parameters, constants, *device_);
  for (runtime::Memory& memory : bound.memory) {
    if (memory) memory = device_->Retain(memory);
  }
  on->queue->Finish();  // Other queues will read the constants.

  v1::StudySelector selector = Select(workload, sizes, options_.warm, options_.objective);
  if (options.tune_on_constants)
    selector.set_workload(RegisterConstants(selector, parameters, bound));
  return MakeOperation(std::move(selector),
                       std::make_shared<Constants>(parameters, std::move(bound)), options.frozen);
}

std::shared_ptr<ServedStudy> ClientImpl::AtSizes(const ServedStudy& operation, List<Size> sizes) {
  RefuseInForkedChild();
  return MakeOperation(
      Select(operation.selector().workload(), sizes, options_.warm, options_.objective),
      operation.constants(), operation.is_frozen());
}

std::shared_ptr<ServedStudy> ClientImpl::MakeOperation(v1::StudySelector selector,
                                                       std::shared_ptr<Constants> constants,
                                                       bool is_frozen) {
  Fetched fetched = FetchPrepared(selector, *constants, std::nullopt);
  auto study = std::make_shared<ServedStudy>(std::move(selector), fetched.revision,
                                             std::move(fetched.executable));
  study->BelongToOperation(std::move(constants), is_frozen);
  studies_.AddOperation(study);
  refresher_.Start();
  return study;
}

void ClientImpl::Refresh(ServedStudy& operation, bool to_latest) {
  RefuseInForkedChild();
  const bool is_withdrawn = operation.is_withdrawn();
  if (!is_withdrawn && !to_latest) return;
  Fetched fetched =
      FetchPrepared(operation.selector(), *operation.constants(),
                    is_withdrawn ? std::nullopt : std::optional(operation.revision()));
  operation.Swap(fetched.revision, std::move(fetched.executable));
}

v1::GetProfileResponse ClientImpl::GetProfile(std::string_view workload, List<Size> sizes) {
  RefuseInForkedChild();
  return ValueOrThrow(link_.GetProfile(Select(workload, sizes, options_.warm, options_.objective),
                                       options_.start_daemon));
}

ClientImpl::Fetched ClientImpl::Fetch(const v1::StudySelector& selector, bool is_for_operation,
                                      std::optional<uint64_t> known_revision) {
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const v1::GetBestResponse answer = ValueOrThrow(link_.GetBest(selector, options_.start_daemon));
    if (answer.revision() == known_revision) return {answer.revision(), nullptr};
    if (auto executable = chooser_.Choose(selector, answer, is_for_operation))
      return {answer.revision(), std::move(executable)};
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
