#include "client/layer/file_io.h"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "core/base/descriptor.h"

namespace hone::layer {

bool MayGrowTo(uint64_t size_bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_bytes <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

bool AppendToFile(const std::string& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file.valid() || !MayGrowTo(lseek(file.get(), 0, SEEK_END) + bytes.size())) return false;
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

bool ReadFileAt(const std::string& path, uint64_t offset, char* data, size_t size_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  for (size_t done = 0; file.valid() && done < size_bytes;) {
    const ssize_t count =
        pread(file.get(), data + done, size_bytes - done, static_cast<off_t>(offset + done));
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return file.valid();
}

std::optional<std::string> ReadWholeFile(const std::string& path, uint64_t limit_bytes) {
  std::error_code error;
  const uintmax_t size_bytes = std::filesystem::file_size(path, error);
  if (error || size_bytes > limit_bytes) return std::nullopt;
  std::string bytes(size_bytes, '\0');
  if (!ReadFileAt(path, 0, bytes.data(), bytes.size())) return std::nullopt;
  return bytes;
}

}  // namespace hone::layer
