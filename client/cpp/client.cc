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
  std::unique_ptr<library::ClientImpl, library::ClientImpl::Deleter> impl;
};

Client::Client(cl_context context, cl_device_id device, const Options& options)
    : parts_(std::make_unique<Parts>()) {
  library::TranslatingErrors(
      [&] { parts_->impl.reset(new library::ClientImpl(context, device, options)); });
}

Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

std::shared_ptr<const Choice> Client::Run(cl_command_queue queue, std::string_view workload,
                                          List<Size> sizes, List<Binding> buffers,
                                          List<cl_event> wait_for, cl_event* done) {
  return ChoiceOf(library::TranslatingErrors(
      [&] { return parts_->impl->Run(queue, workload, sizes, buffers, wait_for, done); }));
}

std::shared_ptr<const Choice> Client::RunOnHost(std::string_view workload, List<Size> sizes,
                                                List<HostBinding> buffers) {
  return ChoiceOf(library::TranslatingErrors(
      [&] { return parts_->impl->RunOnHost(workload, sizes, buffers); }));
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
