#include "core/workload/files.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

absl::Status TooLargeError(const std::string& path, int64_t limit_bytes) {
  return Invalid("\"", path, "\" is larger than the limit of ", limit_bytes >> 20, " MiB");
}

absl::Status MissingFileError(const std::string& path) {
  return absl::NotFoundError(absl::StrCat("there is no file \"", path, "\""));
}

absl::Status OutsideFolderError(const std::string& path) {
  return Invalid("\"", path, "\" lies outside the manifest's folder; copy it there");
}

// Whether `path`, with its symbolic links followed, leads to a file outside `folder`.
bool LeadsOut(const std::filesystem::path& folder, const std::string& path) {
  std::error_code error;
  const std::filesystem::path root = std::filesystem::canonical(folder / ".", error);
  const std::filesystem::path file = std::filesystem::canonical(folder / path, error);
  return !error && std::ranges::mismatch(root, file).in1 != root.end();
}

}  // namespace

absl::Status CheckBundleSize(size_t file_count, int64_t total_bytes) {
  if (file_count <= kMaxFileCount && total_bytes <= kMaxWorkloadBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("a workload may have at most ", kMaxFileCount,
                                                   " files and ", kMaxWorkloadBytes >> 20, " MiB"));
}

std::string NormalPath(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return std::filesystem::path(path).lexically_normal().generic_string();
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, int64_t limit_bytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return MissingFileError(path);
  if (error) return Invalid("cannot read \"", path.string(), "\": ", error.message());
  if (std::cmp_greater(size, limit_bytes)) return TooLargeError(path, limit_bytes);
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    return Invalid("cannot read \"", path.string(), "\": ", std::generic_category().message(errno));
  }
  return content;
}

Files Files::OnDisk(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path manifest =
      std::filesystem::is_directory(path, ignored) ? path / kManifestName : path;
  Files files(Bundle{.manifest_path = manifest.filename()});
  files.folder_ = manifest.parent_path();
  return files;
}

absl::StatusOr<std::string> Files::Fetch(const std::string& path, int64_t limit_bytes) {
  if (folder_) {
    if (LeadsOut(*folder_, path)) return At("by a symbolic link", OutsideFolderError(path));
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(*folder_ / path, error);
    if (!error && std::cmp_less_equal(size, limit_bytes)) {
      HONE_RETURN_IF_ERROR(
          CheckBundleSize(owned_->used.files.size() + 1, used_bytes_ + static_cast<int64_t>(size)));
    }
    return ReadFile(*folder_ / path, limit_bytes);
  }
  auto file = unread_.extract(path);
  if (file.empty()) return MissingFileError(path);
  return std::move(file.mapped());
}

absl::StatusOr<const std::string*> Files::Read(const std::string& path, int64_t limit_bytes) {
  if (path.size() > kMaxPathBytes) {
    return Invalid("a path is longer than the limit of ", kMaxPathBytes, " bytes");
  }
  const std::string normal = NormalPath(path);
  if (absl::StartsWith(normal, "/") || absl::StartsWith(normal + "/", "../"))
    return OutsideFolderError(path);
  if (const auto found = owned_->derived.find(normal); found != owned_->derived.end())
    return &found->second;
  if (!owned_->used.files.contains(normal)) {
    HONE_ASSIGN_OR_RETURN(std::string content, Fetch(normal, limit_bytes));
    used_bytes_ += std::ssize(content);
    owned_->used.files[normal] = std::move(content);
  }
  HONE_RETURN_IF_ERROR(CheckBundleSize(owned_->used.files.size(), used_bytes_));
  const std::string& content = owned_->used.files[normal];
  if (std::ssize(content) > limit_bytes) return TooLargeError(path, limit_bytes);
  return &content;
}

void Files::ReplaceManifest(std::string content) {
  std::string& manifest = owned_->used.files[NormalPath(owned_->used.manifest_path)];
  used_bytes_ += std::ssize(content) - std::ssize(manifest);
  manifest = std::move(content);
}

absl::StatusOr<std::string> Files::ReadText(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const std::string* bytes, Read(path, kMaxTextFileBytes));
  return DecodeText(path, *bytes);
}

}  // namespace hone
