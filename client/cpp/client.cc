#include <tuple>

#include "client/cpp/engine.h"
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
  library::Engine engine;
};

Client::Client(cl_context context, cl_device_id device, const Options& options) {
  if (context == nullptr || device == nullptr) {
    throw library::BadInput("the context or the device is null");
  }
  library::WithOpenCl([&] {
    const cl::Context owned_context(context, /*retainObject=*/true);
    const cl::Device owned_device(device, /*retainObject=*/true);
    parts_.reset(new Parts{{owned_context, owned_device, options}});
  });
}

Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;

Client::~Client() {
  if (parts_ != nullptr && parts_->engine.inherited()) std::ignore = parts_.release();
}

std::shared_ptr<const Choice> Client::Run(cl_command_queue queue, std::string_view workload,
                                          List<Size> sizes, List<Binding> buffers,
                                          List<cl_event> wait_for, cl_event* done) {
  return ChoiceOf(library::WithOpenCl(
      [&] { return parts_->engine.Run(queue, workload, sizes, buffers, wait_for, done); }));
}

std::shared_ptr<const Choice> Client::RunOnHost(std::string_view workload, List<Size> sizes,
                                                List<HostBinding> buffers) {
  return ChoiceOf(
      library::WithOpenCl([&] { return parts_->engine.RunOnHost(workload, sizes, buffers); }));
}

std::shared_ptr<const Choice> Client::Lookup(std::string_view workload, List<Size> sizes) {
  return ChoiceOf(parts_->engine.Find(workload, sizes)->Look());
}

Explanation Client::Explain(std::string_view workload, List<Size> sizes) {
  return library::ToExplanation(parts_->engine.GetProfile(workload, sizes));
}

const char* abi1::ToString(Provenance provenance) {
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
  }
  return "unknown";
}

}  // namespace hone
