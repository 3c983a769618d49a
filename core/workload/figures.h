#ifndef HONE_CORE_WORKLOAD_FIGURES_H_
#define HONE_CORE_WORKLOAD_FIGURES_H_

#include <google/protobuf/message.h>

#include <cstdint>

#include "absl/status/status.h"

namespace hone {

// For a message from an archive or a worker, which must be safe to add up, store and print as JSON.
// Fails, naming the field, unless at any depth each enum value is known, each time and duration is
// valid, each float is finite, and each int64 is from 0 to `largest`.
//
// Passes over what may truly be anything: sizes, what a device or a client claims, and an output's
// values and errors.
absl::Status CheckFigures(const google::protobuf::Message& message, int64_t largest);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_FIGURES_H_
