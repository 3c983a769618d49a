// The input is a .npy file, which is offered to a buffer of each type, and to one of structs.

#include "core/workload/data/npy.h"

#include "core/workload/data/record.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzNpy(const std::string& input) {
  for (int type = v1::ELEMENT_TYPE_CHAR; type <= v1::ELEMENT_TYPE_DOUBLE; ++type) {
    const Element& element = ElementOf(static_cast<v1::ElementType>(type));
    const absl::StatusOr<NpyArray> array = ParseNpy(std::make_shared<std::string>(input), element);
    if (!array.ok()) continue;
    uint64_t size_bytes = element.size_bytes;
    for (const int64_t extent : array->shape) size_bytes *= extent;
    Require(size_bytes == array->bytes.size(), "the data fills the shape");
    std::string found(array->bytes);
    std::string written = input.substr(input.size() - size_bytes);
    std::sort(found.begin(), found.end());
    std::sort(written.begin(), written.end());
    Require(found == written, "the data is the file's, reordered");
  }
  DataType type;
  Require(AddMember("a", "short", {}, type).ok() && AddMember("b", "float3", {}, type).ok(),
          "the struct is valid");
  if (const auto array = ParseNpy(std::make_shared<std::string>(input), type.record); array.ok()) {
    uint64_t size_bytes = 1;
    for (const int64_t extent : array->shape) size_bytes *= extent;
    Require(size_bytes == array->bytes.size(), "the records fill the shape");
  }
}

}  // namespace hone::fuzz
