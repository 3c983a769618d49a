#include <tuple>

#include "client/cpp/client_impl.h"
#include "client/cpp/errors.h"
#include "client/cpp/explanation.h"

namespace hone {
namespace {

std::shared_ptr<const Choice> ChoiceOf(std::shared_ptr<library::Executable> executable) {
  const Choice* const choice = &executable->choice();
  return {std::move(executable), choice};
}

}  // namespace

struct Client::Parts {
  std::shared_ptr<library::ClientImpl> impl;
};

struct Operation::Parts {
  std::shared_ptr<library::ClientImpl> client;
  std::shared_ptr<library::ServedStudy> study;
};

Operation::Operation(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Operation::Operation(Operation&& other) noexcept = default;
Operation& Operation::operator=(Operation&& other) noexcept = default;
Operation::~Operation() = default;

std::shared_ptr<const Choice> Operation::Run(cl_command_queue queue, List<Binding> arguments,
                                             List<cl_event> wait_for, cl_event* done) {
  return ChoiceOf(library::TranslatingErrors(
      [&] { return parts_->client->Run(queue, *parts_->study, arguments, wait_for, done); }));
}

std::shared_ptr<const Choice> Operation::Run(CudaStream stream, List<Binding> arguments) {
  return Run(parts_->client->QueueOf(stream), arguments);
}

std::shared_ptr<const Choice> Operation::Lookup() {
  library::TranslatingErrors([&] { parts_->client->Refresh(*parts_->study, /*to_latest=*/false); });
  return ChoiceOf(parts_->study->Current());
}

std::shared_ptr<const Choice> Operation::Refresh() {
  library::TranslatingErrors([&] { parts_->client->Refresh(*parts_->study, /*to_latest=*/true); });
  return ChoiceOf(parts_->study->Current());
}

Client::Client(cl_context context, cl_device_id device, const Options& options)
    : parts_(std::make_unique<Parts>()) {
  library::TranslatingErrors([&] {
    parts_->impl.reset(new library::ClientImpl(context, device, options),
                       library::ClientImpl::Deleter());
  });
}

Client::Client(CudaDevice device, const Options& options) : parts_(std::make_unique<Parts>()) {
  library::TranslatingErrors([&] {
    parts_->impl.reset(new library::ClientImpl(device, options), library::ClientImpl::Deleter());
  });
}

Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

std::shared_ptr<const Choice> Client::Run(cl_command_queue queue, std::string_view workload,
                                          List<Size> sizes, List<Binding> arguments,
                                          List<cl_event> wait_for, cl_event* done) {
  return ChoiceOf(library::TranslatingErrors(
      [&] { return parts_->impl->Run(queue, workload, sizes, arguments, wait_for, done); }));
}

std::shared_ptr<const Choice> Client::Run(CudaStream stream, std::string_view workload,
                                          List<Size> sizes, List<Binding> arguments) {
  return Run(parts_->impl->QueueOf(stream), workload, sizes, arguments);
}

Operation Client::Prepare(CudaStream stream, std::string_view workload, List<Size> sizes,
                          List<Binding> constants, const OperationOptions& options) {
  return Prepare(parts_->impl->QueueOf(stream), workload, sizes, constants, options);
}

Operation Client::Prepare(cl_command_queue queue, std::string_view workload, List<Size> sizes,
                          List<Binding> constants, const OperationOptions& options) {
  return Operation(std::make_unique<Operation::Parts>(
      Operation::Parts{parts_->impl, library::TranslatingErrors([&] {
                         return parts_->impl->Prepare(queue, workload, sizes, constants, options);
                       })}));
}

std::shared_ptr<const Choice> Client::RunOnHost(std::string_view workload, List<Size> sizes,
                                                List<HostBinding> arguments) {
  return ChoiceOf(library::TranslatingErrors(
      [&] { return parts_->impl->RunOnHost(workload, sizes, arguments); }));
}

std::shared_ptr<const Choice> Client::Lookup(std::string_view workload, List<Size> sizes) {
  return ChoiceOf(parts_->impl->Find(workload, sizes, parts_->impl->objective())->Current());
}

Explanation Client::Explain(std::string_view workload, List<Size> sizes) {
  return library::ToExplanation(parts_->impl->GetProfile(workload, sizes));
}

const char* abi2::ToString(Provenance provenance) {
  switch (provenance) {
    case Provenance::kTuned:
      return "tuned";
    case Provenance::kPinned:
      return "pinned";
    case Provenance::kNeighbor:
      return "neighbor";
    case Provenance::kDefault:
      return "default";
    case Provenance::kStandIn:
      return "stand-in";
    case Provenance::kReference:
      return "reference";
    case Provenance::kSelected:
      return "selected";
  }
  return "unknown";
}

}  // namespace hone
