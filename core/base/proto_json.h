#ifndef HONE_CORE_BASE_PROTO_JSON_H_
#define HONE_CORE_BASE_PROTO_JSON_H_

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace hone {

enum class JsonLayout : bool { kOneLine, kIndented };

// Prints a message in Protobuf's JSON form, with the fields' own names and their default values.
absl::StatusOr<std::string> ProtoJson(const google::protobuf::Message& message, JsonLayout layout);

}  // namespace hone

#endif  // HONE_CORE_BASE_PROTO_JSON_H_
