// Struct and vector types, laid out as OpenCL C does.

#ifndef HONE_CORE_WORKLOAD_DATA_RECORD_H_
#define HONE_CORE_WORKLOAD_DATA_RECORD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/data/element.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// A scalar, vector or struct type.
struct DataType {
  // A scalar has one field without a name, as a vector has.
  v1::Record record;
  int64_t alignment_bytes = 1;
  int64_t end_bytes = 0;  // Where a struct's last member ends.

  bool is_struct() const { return !record.fields(0).name().empty(); }
  bool is_scalar() const { return !is_struct() && record.fields(0).count() == 1; }
};

// Finds a scalar type, a vector type such as "float4" or "cl_float4", or one of `structs`. A vector
// type whose name means a scalar in NumPy, such as "int8", needs the prefix.
absl::StatusOr<DataType> FindType(const std::string& name, const std::vector<DataType>& structs);

// Appends a member to the struct `to`, which may be empty. `type` is as for FindType(), with an
// optional length, as in "int[4]".
absl::Status AddMember(const std::string& name, const std::string& type,
                       const std::vector<DataType>& structs, DataType& to);

bool HoldsStructs(const v1::Buffer& buffer);
// The buffer's record, or else a record of its one scalar.
v1::Record RecordOf(const v1::Buffer& buffer);
// The size of one of its scalars, vectors or structs.
int64_t ItemBytes(const v1::Buffer& buffer);
bool HasPadding(const v1::Record& record);
// Whether the byte at this offset in an array of records belongs to no field.
bool IsPadding(const v1::Record& record, int64_t offset_bytes);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_RECORD_H_
