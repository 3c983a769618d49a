#ifndef HONE_CLIENT_RPC_ROUTE_H_
#define HONE_CLIENT_RPC_ROUTE_H_

#include <grpcpp/channel.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/rpc/address.h"
#include "core/base/home.h"

namespace hone::rpc {

// A channel to an address, which is good while this object lives. TCP always has TLS.
class Route {
 public:
  static absl::StatusOr<Route> Open(const Address& address);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  // What to tell a person when nothing answers, for gRPC's `cause`.
  std::string Unreachable(const std::string& cause) const;

 private:
  std::optional<Home> home_;
  std::string target_;
  std::string advice_;  // gRPC does not say which side of TLS refused, or why.
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace hone::rpc

#endif  // HONE_CLIENT_RPC_ROUTE_H_
