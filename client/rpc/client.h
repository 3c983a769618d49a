#ifndef HONE_CLIENT_RPC_CLIENT_H_
#define HONE_CLIENT_RPC_CLIENT_H_

#include <functional>
#include <istream>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/rpc/address.h"
#include "core/base/status.h"
#include "core/workload/files.h"
#include "hone/v1/service.pb.h"

namespace hone::rpc {

// What a registration or an import does to a name that already means a workload.
enum class Naming : bool { kKeep, kReplace };

// An Attach call. Its methods block, and are for one thread at a time.
class AttachCall {
 public:
  virtual ~AttachCall() = default;

  // Each gives the call's error once it has ended.
  virtual absl::Status Send(const v1::AttachRequest& request) = 0;
  virtual absl::Status Receive(v1::AttachResponse& response) = 0;
};

// Calls the methods of hone.v1.Hone on one daemon. The types of the request and the response pick
// the method, so a new method needs no code here. An error is the daemon's own, or else UNAVAILABLE
// or DEADLINE_EXCEEDED with advice for the user. Copies share a connection. Safe from any thread.
//
// This header includes none of gRPC's, which are slow to compile.
class Client {
 public:
  using Message = google::protobuf::Message;

  // Reads the credentials, but does not connect yet. `timeout` applies to each call by itself.
  static absl::StatusOr<Client> Open(const Address& address,
                                     absl::Duration timeout = absl::InfiniteDuration());

  // Calls a method that gives one response. A list comes whole, joined from all its pages, unless
  // the request sets its own page_size.
  template <typename Response>
  absl::StatusOr<Response> Call(const Message& request) const {
    Response response;
    HONE_RETURN_IF_ERROR(Call(request, response));
    return response;
  }

  // Calls a method that streams its responses. An error from `on_response` cancels the call.
  template <typename Response>
  absl::Status Stream(const Message& request,
                      const std::function<absl::Status(const Response&)>& on_response) const {
    Response response;
    return Stream(request, response, [&] { return on_response(response); });
  }

  // These two do the same for types that are known only at run time. Each response overwrites
  // `response`.
  absl::Status Call(const Message& request, Message& response) const;
  absl::Status Stream(const Message& request, Message& response,
                      const std::function<absl::Status()>& on_response) const;

  // Returns the text by which requests can select a workload. That is the id under which it
  // registers `bundle`, or if `bundle` is null, the name `workload` as valid UTF-8.
  absl::StatusOr<std::string> Register(const std::string& workload, const Bundle* bundle,
                                       Naming naming) const;
  // Returns the id of a version of the study's workload that has these constant inputs as its
  // dataset.
  absl::StatusOr<std::string> RegisterConstants(
      const v1::StudySelector& study, const std::map<std::string, std::string>& constants) const;
  // `request` has the options, and no content.
  absl::StatusOr<v1::ImportResponse> Import(std::istream& archive, v1::ImportRequest request) const;
  // Readies a name, a workload's path or an archive's for Compare. No name changes its meaning.
  absl::StatusOr<v1::Version> RegisterVersion(const std::string& given) const;

  // This client must outlive the result.
  std::unique_ptr<AttachCall> Attach() const;

  // Ends the calls under way, and fails all later ones.
  void Cancel() const;

 private:
  struct Connection;
  class ActiveCall;
  class ActiveAttachCall;
  explicit Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  absl::StatusOr<std::string> SendFiles(v1::RegisterWorkloadRequest request,
                                        const std::map<std::string, std::string>& files) const;

  std::shared_ptr<Connection> connection_;
};

// Returns the descriptor of hone.v1.Hone.
const google::protobuf::ServiceDescriptor& HoneService();

// Keeps gRPC's log off standard error, for a program that reports every failure itself.
void SilenceGrpc();

}  // namespace hone::rpc

#endif  // HONE_CLIENT_RPC_CLIENT_H_
