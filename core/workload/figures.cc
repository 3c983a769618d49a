#include "core/workload/figures.h"

#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <vector>

#include "core/base/status.h"

namespace hone {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int32_t kNanosPerSecond = 1'000'000'000;

bool IsValidTime(const Message& message) {
  using google::protobuf::DynamicCastToGenerated;
  if (const auto* span = DynamicCastToGenerated<google::protobuf::Duration>(&message)) {
    constexpr int64_t kMostSeconds = INT64_MAX / kNanosPerSecond;  // Stored in nanoseconds.
    const auto is_forward = [&](int64_t sign) {
      return sign * span->seconds() >= 0 && sign * span->nanos() >= 0 &&
             sign * span->nanos() < kNanosPerSecond;
    };
    return span->seconds() >= -kMostSeconds && span->seconds() <= kMostSeconds &&
           (is_forward(1) || is_forward(-1));
  }
  const auto* time = DynamicCastToGenerated<google::protobuf::Timestamp>(&message);
  return time != nullptr && time->seconds() >= 0 &&
         time->seconds() <= google::protobuf::util::TimeUtil::kTimestampMaxSeconds &&
         time->nanos() >= 0 && time->nanos() < kNanosPerSecond;
}

bool MayBeAnything(const FieldDescriptor* field) {
  const std::string& owner = field->containing_type()->name();
  return field->is_map() || owner == "Accuracy" || field->name() == "fingerprint" ||
         field->name() == "times_ns" ||
         (owner == "Device" && field->cpp_type() == FieldDescriptor::CPPTYPE_INT64);
}

// `at` is the position in a repeated field, and is negative for a single field.
absl::Status CheckFigure(const Message& message, const FieldDescriptor* field, int at,
                         int64_t largest) {
  const google::protobuf::Reflection& get = *message.GetReflection();
  bool valid = true;
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    const Message& part =
        at < 0 ? get.GetMessage(message, field) : get.GetRepeatedMessage(message, field, at);
    if (field->message_type()->file()->package() != "google.protobuf") {
      return CheckNumbers(part, largest);
    }
    valid = IsValidTime(part);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    const int number =
        at < 0 ? get.GetEnumValue(message, field) : get.GetRepeatedEnumValue(message, field, at);
    valid = field->enum_type()->FindValueByNumber(number) != nullptr;
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
    const int64_t number =
        at < 0 ? get.GetInt64(message, field) : get.GetRepeatedInt64(message, field, at);
    valid = number >= 0 && number <= largest;
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    valid = std::isfinite(at < 0 ? get.GetDouble(message, field)
                                 : get.GetRepeatedDouble(message, field, at));
  }
  return valid ? absl::OkStatus()
               : Invalid(field->containing_type()->name(), ".", field->name(), " is out of range");
}

}  // namespace

absl::Status CheckNumbers(const Message& message, int64_t largest) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (MayBeAnything(field)) continue;
    const int end = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 0;
    for (int at = field->is_repeated() ? 0 : -1; at < end; ++at) {
      HONE_RETURN_IF_ERROR(CheckFigure(message, field, at, largest));
    }
  }
  return absl::OkStatus();
}

}  // namespace hone
