#include "core/base/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>

#include "core/base/status.h"
#include "core/base/steady_clock.h"

namespace hone {
namespace {

constexpr int kCheckIntervalMs = 20;
constexpr uint32_t kMaxMessageBytes = 32 << 20;

}  // namespace

absl::Status Channel::Send(const google::protobuf::MessageLite& message,
                           const WaitCheck& wait_check) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(sizeof size, '\0');
  std::memcpy(frame.data(), &size, sizeof size);
  message.AppendToString(&frame);
  return Transfer(/*sending=*/true, frame.data(), frame.size(), wait_check);
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message, const WaitCheck& wait_check) {
  uint32_t size = 0;
  HONE_RETURN_IF_ERROR(
      Transfer(/*sending=*/false, reinterpret_cast<char*>(&size), sizeof size, wait_check));
  if (size > kMaxMessageBytes) return absl::DataLossError("a message is too long");
  std::string bytes(size, '\0');
  HONE_RETURN_IF_ERROR(Transfer(/*sending=*/false, bytes.data(), size, wait_check));
  if (!message.ParseFromString(bytes)) return absl::DataLossError("a message is malformed");
  return absl::OkStatus();
}

absl::Status Channel::Transfer(bool sending, char* data, size_t size, const WaitCheck& wait_check) {
  absl::Duration last_checked = SteadyClock();
  while (size > 0) {
    const ssize_t moved = sending ? send(socket_.get(), data, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                  : recv(socket_.get(), data, size, MSG_DONTWAIT);
    if (moved > 0) {
      data += moved;
      size -= moved;
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
      return absl::UnavailableError("the other end has closed");
    }
    pollfd waiting{.fd = socket_.get(), .events = sending ? short{POLLOUT} : short{POLLIN}};
    const bool timed_out = poll(&waiting, 1, wait_check ? kCheckIntervalMs : -1) == 0;
    // The clock is checked too, or bytes that trickle in would postpone every deadline.
    if (wait_check &&
        (timed_out || SteadyClock() - last_checked >= absl::Milliseconds(kCheckIntervalMs))) {
      HONE_RETURN_IF_ERROR(wait_check());
      last_checked = SteadyClock();
    }
  }
  return absl::OkStatus();
}

}  // namespace hone
