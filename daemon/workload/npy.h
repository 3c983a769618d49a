#ifndef HONE_DAEMON_WORKLOAD_NPY_H_
#define HONE_DAEMON_WORKLOAD_NPY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/workload/element.h"

namespace hone {

struct Array {
  std::vector<int64_t> shape;
  std::string bytes;  // Row-major, in the host's byte order.
};

// Reads a file that numpy.save wrote, in either byte order and either memory order. Its type must
// be `element`: a conversion could change the values.
absl::StatusOr<Array> ParseNpy(const std::string& file, const Element& element);

// What numpy.save writes before a vector's elements.
std::string NpyHeader(const Element& element, int64_t count);

}  // namespace hone

#endif  // HONE_DAEMON_WORKLOAD_NPY_H_
