// Conversions between Abseil's and Protobuf's durations and times.

#ifndef HONE_CORE_BASE_DURATIONS_H_
#define HONE_CORE_BASE_DURATIONS_H_

#include <google/protobuf/util/time_util.h>

#include "absl/time/time.h"

namespace hone {

inline absl::Duration FromProto(const google::protobuf::Duration& duration) {
  return absl::Seconds(duration.seconds()) + absl::Nanoseconds(duration.nanos());
}

inline google::protobuf::Duration ToProto(absl::Duration duration) {
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(
      absl::ToInt64Nanoseconds(duration));
}

inline absl::Time FromProto(const google::protobuf::Timestamp& time) {
  return absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
}

inline google::protobuf::Timestamp ToProto(absl::Time time) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

}  // namespace hone

#endif  // HONE_CORE_BASE_DURATIONS_H_
