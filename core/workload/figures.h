#ifndef HONE_CORE_WORKLOAD_FIGURES_H_
#define HONE_CORE_WORKLOAD_FIGURES_H_

#include <google/protobuf/message.h>

#include <cstdint>

#include "absl/status/status.h"

namespace hone {

// Checks that a message from an archive or a worker is safe to add up, store and print as JSON.
// Fails, naming the field, unless at any depth each enum value is known, each time and duration is
// valid, each float is finite, and each int64 is from 0 to `largest`.
//
// Skips the fields that can have any value: sizes, what a device or a client reports, and an
// output's values and errors.
absl::Status CheckNumbers(const google::protobuf::Message& message, int64_t largest);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_FIGURES_H_
