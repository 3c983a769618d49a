#include "core/workload/constants.h"

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/data/npy.h"
#include "core/workload/manifest/buffer_reader.h"

namespace hone {

absl::Status AddConstants(const Study& study, std::map<std::string, std::string> constants,
                          Bundle& bundle) {
  std::vector<std::string> files;
  for (const worker::BufferSetup& setup : study.buffers()) {
    const v1::Buffer& buffer = setup.buffer();
    if (!buffer.constant()) continue;
    const auto given = constants.extract(buffer.name());
    if (!given || std::ssize(given.mapped()) != buffer.size_bytes()) {
      return Invalid("the constant ", buffer.name(), " needs ", buffer.size_bytes(),
                     " bytes at these sizes");
    }
    const std::string path = absl::StrCat(kConstantsFile, "-", buffer.name(), ".npy");
    bundle.files[path] = NpyHeader(ElementOf(buffer.type()), buffer.shape()) + given.mapped();
    files.push_back(absl::StrCat(buffer.name(), " = \"", path, "\""));
  }
  if (!constants.empty() || files.empty()) {
    return Invalid(study.workload().name, " has no input ",
                   constants.empty() ? "" : constants.begin()->first + " ", "with constant = true");
  }
  bundle.files[kConstantsFile] =
      absl::StrCat("[datasets.constants]\nsizes = {",
                   absl::StrJoin(study.sizes(), ", ", absl::PairFormatter(" = ")), "}\nfiles = {",
                   absl::StrJoin(files, ", "), "}\n");
  return absl::OkStatus();
}

}  // namespace hone
