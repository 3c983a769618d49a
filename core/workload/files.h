#ifndef HONE_CORE_WORKLOAD_FILES_H_
#define HONE_CORE_WORKLOAD_FILES_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/workload_limits.h"

namespace hone {

inline constexpr const char* kManifestName = "workload.toml";
inline constexpr int64_t kMaxWorkloadBytes = int64_t{1} << 31;

// A manifest and the files that it names, each by its path from the manifest's folder.
struct Bundle {
  std::string manifest_path = kManifestName;
  std::map<std::string, std::string> files;
};

// Supplies a manifest's files, from a folder on a client or from a bundle in the daemon. It
// remembers the files that were read, which are those that a client has to send. Not thread-safe.
class Files {
 public:
  explicit Files(Bundle bundle) : unread_(std::move(bundle.files)) {
    owned_->used.manifest_path = bundle.manifest_path;
  }
  Files(Files&&) = default;
  Files& operator=(Files&&) = default;
  ~Files() = default;

  // `path` is a manifest, or a folder that holds workload.toml.
  static Files OnDisk(const std::filesystem::path& path);

  const std::string& manifest_path() const { return owned_->used.manifest_path; }

  // Returns the contents of `path`, which live as long as this object. Fails with NOT_FOUND if the
  // file does not exist, and otherwise if it is larger than `limit_bytes` or lies outside the
  // manifest's folder, even through a symbolic link.
  absl::StatusOr<const std::string*> Read(const std::string& path, int64_t limit_bytes);
  // Reads a file of at most kMaxTextFileBytes, and decodes it with DecodeText().
  absl::StatusOr<std::string> ReadText(const std::string& path);
  // Lets a result of Read() outlive this object.
  std::shared_ptr<const std::string> Share(const std::string* content) const {
    return {owned_, content};
  }

  // The files read so far.
  const Bundle& used() const { return owned_->used; }

  // Replaces the manifest with `content`, both for reading and for sending.
  void ReplaceManifest(std::string content);
  // Adds a file that is computed from the others, and so is never sent. It hides a real file at
  // `path`.
  void Derive(const std::string& path, std::string content) {
    owned_->derived[path] = std::move(content);
  }
  const std::map<std::string, std::string>& derived() const { return owned_->derived; }

 private:
  absl::StatusOr<std::string> Fetch(const std::string& path, int64_t limit_bytes);

  struct OwnedFiles {
    Bundle used;
    std::map<std::string, std::string> derived;
  };

  std::shared_ptr<OwnedFiles> owned_ = std::make_shared<OwnedFiles>();
  int64_t used_bytes_ = 0;
  std::map<std::string, std::string> unread_;
  std::optional<std::filesystem::path> folder_;
};

absl::Status CheckBundleSize(size_t file_count, int64_t total_bytes);

// Returns `path` with "." and ".." resolved, and with "/" in place of any "\".
std::string NormalPath(std::string path);

// Reads a regular file of at most `limit_bytes`. Fails with NOT_FOUND if it does not exist.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, int64_t limit_bytes);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_FILES_H_
