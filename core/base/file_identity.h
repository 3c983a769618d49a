#ifndef HONE_CORE_BASE_FILE_IDENTITY_H_
#define HONE_CORE_BASE_FILE_IDENTITY_H_

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <utility>

namespace hone {

// Remembers which file a path leads to, in order to tell later whether it was removed or replaced.
class FileIdentity {
 public:
  FileIdentity() = default;
  explicit FileIdentity(std::filesystem::path path) : path_(std::move(path)), noted_(Stat()) {}

  const std::filesystem::path& path() const { return path_; }
  bool IsStillThere() const { return noted_ && Stat() == noted_; }

 private:
  using Inode = std::pair<dev_t, ino_t>;

  std::optional<Inode> Stat() const {
    struct stat found{};
    if (stat(path_.c_str(), &found) != 0) return std::nullopt;
    return Inode(found.st_dev, found.st_ino);
  }

  std::filesystem::path path_;
  std::optional<Inode> noted_;
};

}  // namespace hone

#endif  // HONE_CORE_BASE_FILE_IDENTITY_H_
