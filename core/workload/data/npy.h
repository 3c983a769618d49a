#ifndef HONE_CORE_WORKLOAD_DATA_NPY_H_
#define HONE_CORE_WORKLOAD_DATA_NPY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/data/element.h"

namespace hone {

struct NpyArray {
  std::vector<int64_t> shape;
  absl::string_view bytes;            // The elements, row-major, in the host's byte order.
  std::shared_ptr<const void> owner;  // Keeps `bytes` alive.
};

// Parses a file that numpy.save wrote, in either byte order and either memory order. Its type must
// be `element`, since a conversion could change the values. The array shares the file's bytes
// unless they have to be reordered.
absl::StatusOr<NpyArray> ParseNpy(const std::shared_ptr<const std::string>& file,
                                  const Element& element);

// Parses an array of records that has the scalars of `record` in their order, with any padding. The
// result is laid out as `record`, and its shape ends with the record's size.
absl::StatusOr<NpyArray> ParseNpy(const std::shared_ptr<const std::string>& file,
                                  const v1::Record& record);

// Returns the header that numpy.save writes before an array of this shape.
std::string NpyHeader(const Element& element, absl::Span<const int64_t> shape);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_NPY_H_
