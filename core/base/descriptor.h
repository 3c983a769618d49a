#ifndef HONE_CORE_BASE_DESCRIPTOR_H_
#define HONE_CORE_BASE_DESCRIPTOR_H_

#include <fcntl.h>
#include <unistd.h>

#include <utility>

namespace hone {

// Owns a file descriptor and closes it. A negative number means that there is none.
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
  // Returns the descriptor, which the caller must now close.
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// Keeps other files from taking the number of a closed stdin, stdout or stderr. Reading or writing
// that number still fails, and child programs find it closed.
inline void ReserveStandardDescriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

}  // namespace hone

#endif  // HONE_CORE_BASE_DESCRIPTOR_H_
