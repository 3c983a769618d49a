#ifndef HONE_CORE_BASE_FILE_IDENTITY_H_
#define HONE_CORE_BASE_FILE_IDENTITY_H_

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <utility>

namespace hone {

// Notes which file has a path, to tell later whether it has been removed or replaced.
class FileIdentity {
 public:
  FileIdentity() = default;
  explicit FileIdentity(std::filesystem::path path) : path_(std::move(path)), noted_(Look()) {}

  const std::filesystem::path& path() const { return path_; }
  bool IsStillThere() const { return noted_ && Look() == noted_; }

 private:
  using Number = std::pair<dev_t, ino_t>;

  std::optional<Number> Look() const {
    struct stat found{};
    if (stat(path_.c_str(), &found) != 0) return std::nullopt;
    return Number(found.st_dev, found.st_ino);
  }

  std::filesystem::path path_;
  std::optional<Number> noted_;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_FILE_IDENTITY_H_
