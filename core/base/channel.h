#ifndef HONE_CORE_BASE_CHANNEL_H_
#define HONE_CORE_BASE_CHANNEL_H_

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "core/base/descriptor.h"

namespace hone {

// The descriptor on which a worker finds its end of the channel.
inline constexpr int kWorkerDescriptor = 3;
// The one on which it finds the Landlock rules to restrict itself with, if there are any.
inline constexpr int kRulesetDescriptor = 4;

// One end of a stream socket that carries length-prefixed messages. After any error it is of no
// further use. Not thread-safe.
class Channel {
 public:
  // Asked about every 20 ms while a message is under way. An error ends the wait with that error.
  using Patience = std::function<absl::Status()>;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // Both give UNAVAILABLE once the other end has closed, and wait for ever without `patience`.
  absl::Status Send(const google::protobuf::MessageLite& message, const Patience& patience = {});
  // DATA_LOSS if the bytes are not such a message.
  absl::Status Receive(google::protobuf::MessageLite& message, const Patience& patience = {});

 private:
  absl::Status Transfer(bool sending, char* data, size_t size, const Patience& patience);

  Descriptor socket_;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_CHANNEL_H_
