#ifndef HONE_CLIENT_CPP_ATTACHMENT_H_
#define HONE_CLIENT_CPP_ATTACHMENT_H_

#include <memory>
#include <string>
#include <string_view>

#include "client/rpc/client.h"

namespace hone::library {

// The Attach call of hone.tune, through which Python gives the daemon its arrays. Only Cancel() is
// safe while another thread is in a method.
class Attachment {
 public:
  explicit Attachment(rpc::Client client) : client_(std::move(client)), call_(client_.Attach()) {}

  absl::Status Send(const v1::AttachRequest& request) { return call_->Send(request); }

  // Waits for the next message, and gives it as PlainJson() does. Its bytes are left out, and are
  // in bytes() until the next call.
  absl::StatusOr<std::string> Receive();
  std::string_view bytes() const { return bytes_; }

  void Cancel() const { client_.Cancel(); }

 private:
  const rpc::Client client_;
  const std::unique_ptr<rpc::AttachCall> call_;
  std::string bytes_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_ATTACHMENT_H_
