#include "client/cpp/background_call.h"

#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cpp/daemon_link.h"
#include "client/cpp/plain_json.h"
#include "client/cpp/starter.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "google/protobuf/util/json_util.h"
#include "runtime/background_thread.h"

namespace hone::library {

BackgroundCall::BackgroundCall(Request request) : request_(std::move(request)) {
  thread_ = runtime::StartBackgroundThread([this] {
    absl::Status status;
    try {
      status = Run();
    } catch (const std::exception& error) {
      status = absl::InternalError(error.what());
    }
    const std::scoped_lock lock(mutex_);
    ending_ = status;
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
  changed_.wait_for(lock, wait, [&] { return response_ || ending_; });
  changed_.notify_all();
  if (response_ || !ending_) return std::exchange(response_, std::nullopt);
  HONE_RETURN_IF_ERROR(*ending_);
  return "null";
}

void BackgroundCall::Deliver(const google::protobuf::Message& response) {
  std::string text =
      PlainJson(response).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !response_ || cancelled_; });
  response_ = std::move(text);
  changed_.notify_all();
}

absl::StatusOr<rpc::Client> BackgroundCall::Connect(absl::Duration patience) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_) return absl::CancelledError("the call was cancelled");
  HONE_ASSIGN_OR_RETURN(client_, rpc::Client::Open(request_.address, patience));
  return *client_;
}

template <typename Message>
absl::StatusOr<Message> BackgroundCall::Prepare() {
  Message message;
  if (const auto parsed = google::protobuf::util::JsonStringToMessage(request_.json, &message);
      !parsed.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("bad argument to ", request_.method, ": ", parsed.message().as_string()));
  }
  constexpr bool kHasStudy = requires { message.study(); };
  std::optional<Bundle> bundle;
  if (kHasStudy && rpc::IsPath(request_.workload)) {
    HONE_ASSIGN_OR_RETURN(bundle, ReadBundle(request_.workload));
  }
  const auto introduce = [&]() -> absl::Status {
    HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect(kCallPatience));
    if constexpr (kHasStudy) {
      // First, so that a call which fails for its device changes the meaning of no name.
      HONE_RETURN_IF_ERROR(client.GetDevice(message.study().device()).status());
      message.mutable_study()->set_workload(ValidUtf8(request_.workload));
      if (!bundle) return absl::OkStatus();
      const rpc::Naming naming =
          request_.method == "Tune" ? rpc::Naming::kReplace : rpc::Naming::kKeep;
      HONE_ASSIGN_OR_RETURN(const v1::Workload registered, client.Register(*bundle, naming));
      message.mutable_study()->set_workload(registered.id());
      return absl::OkStatus();
    }
    return client.ListJobs(/*with_ended=*/false).status();
  };
  absl::Status status = introduce();
  if (absl::IsUnavailable(status) && request_.address.is_own()) {
    HONE_RETURN_IF_ERROR(StartDaemon(request_.address.home));
    status = introduce();
  }
  HONE_RETURN_IF_ERROR(status);
  return message;
}

absl::Status BackgroundCall::Run() {
  const std::string& method = request_.method;
  const bool may_wait =
      method == "Tune" || method == "WatchBest" || method == "GetProfile" || method == "Pin";
  // `body` makes the call. It gives the one response, or else delivers each and gives a status.
  const auto call = [&]<typename Message>(const Message& /*type*/,
                                          const auto& body) -> absl::Status {
    HONE_ASSIGN_OR_RETURN(const Message request, Prepare<Message>());
    HONE_ASSIGN_OR_RETURN(const rpc::Client client,
                          Connect(may_wait ? absl::InfiniteDuration() : kCallPatience));
    const auto result = body(client, request);
    if constexpr (requires { result.status(); }) {
      if (result.ok()) Deliver(*result);
      return result.status();
    } else {
      return result;
    }
  };
  if (method == "Tune") {
    return call(v1::TuneRequest(), [&](auto& client, auto& request) {
      return client.Tune(request, [&](const auto& event) { Deliver(event); }).status();
    });
  }
  if (method == "WatchBest") {
    return call(v1::GetBestRequest(), [&](auto& client, auto& request) {
      return client.WatchBest(request, [&](const auto& answer) {
        Deliver(answer);
        return absl::OkStatus();
      });
    });
  }
  if (method == "GetBest") return call(v1::GetBestRequest(), std::mem_fn(&rpc::Client::GetBest));
  if (method == "GetProfile")
    return call(v1::GetProfileRequest(), std::mem_fn(&rpc::Client::GetProfile));
  if (method == "ListTrials") {
    return call(v1::ListTrialsRequest(),
                [](auto& client, auto& request) { return client.ListTrials(request.study()); });
  }
  if (method == "Pin") {
    return call(v1::PinRequest(), [](auto& client, auto& request) {
      return client.Pin(request.study(),
                        request.has_trial_id() ? std::optional(request.trial_id()) : std::nullopt);
    });
  }
  if (method == "Unpin") {
    return call(v1::UnpinRequest(),
                [](auto& client, auto& request) { return client.Unpin(request.study()); });
  }
  if (method == "ListJobs") {
    return call(v1::ListJobsRequest(),
                [](auto& client, auto& request) { return client.ListJobs(request.with_ended()); });
  }
  if (method == "CancelJob") {
    return call(v1::CancelJobRequest(),
                [](auto& client, auto& request) { return client.CancelJob(request.job_id()); });
  }
  return absl::UnimplementedError("libhone cannot call " + method);
}

}  // namespace hone::library
