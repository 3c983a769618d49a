#include "client/cpp/background_call.h"

#include <memory>
#include <utility>

#include "client/cpp/daemon_link.h"
#include "client/cpp/plain_json.h"
#include "client/cpp/starter.h"
#include "client/rpc/local_workload.h"
#include "core/base/status.h"
#include "google/protobuf/util/json_util.h"
#include "runtime/background_thread.h"

namespace hone::library {
namespace {

using google::protobuf::Message;

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

// Returns null for a request that selects no study.
v1::StudySelector* MutableStudy(Message& request) {
  const auto* const field = request.GetDescriptor()->FindFieldByName("study");
  if (field == nullptr) return nullptr;
  return static_cast<v1::StudySelector*>(request.GetReflection()->MutableMessage(&request, field));
}

// Fails unless the selector names a device, whatever language that runs.
absl::Status RequireDevice(const rpc::Client& client, const std::string& selector) {
  v1::GetDeviceRequest request;
  request.set_device(selector);
  absl::Status failure;
  for (int language = v1::LANGUAGE_OPENCL; language <= v1::Language_MAX; ++language) {
    request.set_language(static_cast<v1::Language>(language));
    const absl::Status status = client.Call<v1::GetDeviceResponse>(request).status();
    if (status.ok()) return status;
    // Only this error lists the devices.
    if (failure.ok() || absl::IsNotFound(status)) failure = status;
  }
  return failure;
}

}  // namespace

BackgroundCall::BackgroundCall(Request request) : request_(std::move(request)) {
  thread_ = runtime::StartBackgroundThread([this] {
    absl::Status status;
    try {
      status = Run();
    } catch (const std::exception& error) {
      status = absl::InternalError(error.what());
    }
    const std::scoped_lock lock(mutex_);
    final_status_ = status;
    changed_.notify_all();
  });
}

BackgroundCall::~BackgroundCall() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  if (client_) client_->Cancel();
  changed_.notify_all();
}

absl::StatusOr<std::optional<std::string>> BackgroundCall::Next(std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, wait, [&] { return response_ || final_status_; });
  changed_.notify_all();
  if (response_ || !final_status_) return std::exchange(response_, std::nullopt);
  HONE_RETURN_IF_ERROR(*final_status_);
  return "null";
}

void BackgroundCall::Deliver(const Message& response) {
  std::string text =
      PlainJson(response).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !response_ || cancelled_; });
  response_ = std::move(text);
  changed_.notify_all();
}

absl::StatusOr<rpc::Client> BackgroundCall::Connect(absl::Duration timeout) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_) return absl::CancelledError("the call was cancelled");
  HONE_ASSIGN_OR_RETURN(client_, rpc::Client::Open(request_.address, timeout));
  return *client_;
}

absl::Status BackgroundCall::Prepare(v1::StudySelector* study, const Bundle* bundle) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect(kCallPatience));
  if (study == nullptr) return client.Call<v1::ListJobsResponse>(v1::ListJobsRequest()).status();
  // The device is checked first, so that a call with a wrong device changes no name's meaning.
  HONE_RETURN_IF_ERROR(RequireDevice(client, study->device()));
  const rpc::Naming naming = request_.method == "Tune" ? rpc::Naming::kReplace : rpc::Naming::kKeep;
  HONE_ASSIGN_OR_RETURN(*study->mutable_workload(),
                        client.Register(request_.workload, bundle, naming));
  return absl::OkStatus();
}

absl::Status BackgroundCall::Run() {
  const auto* const method = rpc::HoneService().FindMethodByName(request_.method);
  if (method == nullptr || method->client_streaming()) {
    return absl::UnimplementedError("libhone cannot call " + request_.method);
  }
  const std::unique_ptr<Message> request = NewMessage(method->input_type());
  const auto parsed = google::protobuf::util::JsonStringToMessage(request_.json, request.get());
  if (!parsed.ok()) {
    return Invalid("bad argument to ", method->name(), ": ", parsed.message().as_string());
  }
  v1::StudySelector* const study = MutableStudy(*request);
  rpc::LocalWorkload local;
  if (study != nullptr) {
    HONE_ASSIGN_OR_RETURN(local, rpc::ReadIfPath(request_.workload));
  }
  absl::Status status = Prepare(study, local.bundle.get());
  if (absl::IsUnavailable(status) && request_.address.is_own()) {
    HONE_RETURN_IF_ERROR(StartDaemon(request_.address.home));
    status = Prepare(study, local.bundle.get());
  }
  HONE_RETURN_IF_ERROR(status);
  local = {};  // A stream may last long, and the workload's data may be large.

  const bool waits_for_jobs =
      method->server_streaming() || method->name() == "GetProfile" || method->name() == "Pin";
  HONE_ASSIGN_OR_RETURN(const rpc::Client client,
                        Connect(waits_for_jobs ? absl::InfiniteDuration() : kCallPatience));
  // A comparison comes with what the user has named as each version's only workload.
  if (auto* const compare = dynamic_cast<v1::CompareRequest*>(request.get())) {
    for (v1::Version* version : {compare->mutable_old_version(), compare->mutable_new_version()}) {
      if (version->workloads_size() != 1) continue;
      HONE_ASSIGN_OR_RETURN(*version, client.RegisterVersion(version->workloads(0)));
    }
  }
  const std::unique_ptr<Message> response = NewMessage(method->output_type());
  if (method->server_streaming()) {
    return client.Stream(*request, *response, [&] {
      Deliver(*response);
      return absl::OkStatus();
    });
  }
  HONE_RETURN_IF_ERROR(client.Call(*request, *response));
  Deliver(*response);
  return absl::OkStatus();
}

}  // namespace hone::library
