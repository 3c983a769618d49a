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

// How a worker reports that the device is out of memory, whatever the back end.
inline constexpr const char* kDeviceIsFull = "the device's memory cannot hold the buffers";
// The descriptor on which a worker finds the Landlock rules for its sandbox, if it has any.
inline constexpr int kRulesetDescriptor = 4;

// Owns one end of a stream socket that carries length-prefixed messages. After any error the
// channel is unusable. Not thread-safe.
class Channel {
 public:
  // Called about every 20 ms during a transfer. If it returns an error, the transfer fails with it.
  using WaitCheck = std::function<absl::Status()>;

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // Send() and Receive() fail with UNAVAILABLE once the other end has closed. Without `wait_check`
  // they wait for ever.
  absl::Status Send(const google::protobuf::MessageLite& message, const WaitCheck& wait_check = {});
  // Fails with DATA_LOSS if the bytes received are not such a message.
  absl::Status Receive(google::protobuf::MessageLite& message, const WaitCheck& wait_check = {});

 private:
  absl::Status Transfer(bool sending, char* data, size_t size, const WaitCheck& wait_check);

  Descriptor socket_;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_CHANNEL_H_
