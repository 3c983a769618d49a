#ifndef HONE_DAEMON_CHANNEL_DESCRIPTOR_H_
#define HONE_DAEMON_CHANNEL_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace hone {

// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(fd_);
  }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  // Gives it up, open.
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

}  // namespace hone

#endif  // HONE_DAEMON_CHANNEL_DESCRIPTOR_H_
