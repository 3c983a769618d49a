#ifndef HONE_CLIENT_CPP_BACKGROUND_CALL_H_
#define HONE_CLIENT_CPP_BACKGROUND_CALL_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "client/rpc/client.h"

namespace hone::library {

// One call of the daemon for Python's Tuner. It runs on a thread of its own, so that Python can
// wait for it in short steps and notice an interrupt. It starts the daemon if need be.
class BackgroundCall {
 public:
  struct Request {
    rpc::Address address;
    std::string method;
    std::string json;      // The request, in Protobuf's JSON form.
    std::string workload;  // For the request's study. A path is read and registered first.
  };

  explicit BackgroundCall(Request request);
  // Cancels the call, if it has not ended.
  ~BackgroundCall();

  // The next response, as PlainJson() gives it; "null" after the last; or nothing if there is none
  // within `wait`.
  absl::StatusOr<std::optional<std::string>> Next(std::chrono::milliseconds wait);

 private:
  absl::Status Run();
  absl::StatusOr<rpc::Client> Connect(absl::Duration patience);
  // Parses the request, and has a daemon running that knows its workload.
  template <typename Message>
  absl::StatusOr<Message> Prepare();
  // Waits until the last response has been taken.
  void Deliver(const google::protobuf::Message& response);

  const Request request_;
  std::mutex mutex_;  // Guards all below but the thread.
  std::condition_variable changed_;
  std::optional<rpc::Client> client_;
  std::optional<std::string> response_;
  std::optional<absl::Status> ending_;
  bool cancelled_ = false;
  std::jthread thread_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_BACKGROUND_CALL_H_
