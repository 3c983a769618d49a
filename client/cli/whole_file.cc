#include "client/cli/whole_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "daemon/channel/descriptor.h"

namespace hone::cli {
namespace {

absl::Status CannotWrite(const std::string& path, int error) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", path, ": ", std::generic_category().message(error)));
}

}  // namespace

absl::Status WriteBytes(std::ostream& out, const std::string& bytes, const std::string& file) {
  return (out << bytes).flush() ? absl::OkStatus() : CannotWrite(file, errno);
}

absl::Status WriteWholeFile(const std::string& file,
                            const std::function<absl::Status(std::ostream&)>& write) {
  std::error_code error;
  const bool is_special = std::filesystem::is_other(file, error);
  const std::filesystem::path path = std::filesystem::weakly_canonical(file, error);
  const std::string draft = is_special ? file : absl::StrCat(path.string(), ".", getpid(), ".part");
  std::ofstream out(draft, std::ios::binary);
  if (!out) return CannotWrite(file, errno);
  absl::Status status = write(out);
  if (is_special) return status;
  // On the disk before it takes the name, or a power cut could leave neither file.
  if (status.ok() && fsync(Descriptor(open(draft.c_str(), O_RDONLY | O_CLOEXEC)).get()) != 0)
    status = CannotWrite(file, errno);
  if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = CannotWrite(file, errno);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

}  // namespace hone::cli
