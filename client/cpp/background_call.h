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

// One call to the daemon, for Python's Tuner. The call runs on a thread of its own, so that Python
// can wait for it in short steps and notice an interrupt. It starts the daemon if need be.
class BackgroundCall {
 public:
  struct Request {
    rpc::Address address;
    std::string method;    // A method of hone.v1.Hone that takes one request, such as "Tune".
    std::string json;      // The request, in Protobuf's JSON form.
    std::string workload;  // For the request's study. A path is read and registered first.
  };

  explicit BackgroundCall(Request request);
  // Cancels the call, if it has not ended.
  ~BackgroundCall();

  // Returns the next response as PlainJson() gives it, or nothing if none comes within `wait`.
  // After the last response, returns "null" or the call's error.
  absl::StatusOr<std::optional<std::string>> Next(std::chrono::milliseconds wait);

 private:
  absl::Status Run();
  absl::StatusOr<rpc::Client> Connect(absl::Duration timeout);
  // Checks that the daemon answers. If there is a `study`, fills in its workload, after registering
  // `bundle` if that is not null.
  absl::Status Prepare(v1::StudySelector* study, const Bundle* bundle);
  // Hands `response` to Next(), once the one before it has been taken.
  void Deliver(const google::protobuf::Message& response);

  const Request request_;
  std::mutex mutex_;  // Guards the members below, except the thread.
  std::condition_variable changed_;
  std::optional<rpc::Client> client_;
  std::optional<std::string> response_;
  std::optional<absl::Status> final_status_;
  bool cancelled_ = false;
  std::jthread thread_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_BACKGROUND_CALL_H_
