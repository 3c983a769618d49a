// Helpers for tests that deal in absl::Status.

#ifndef HONE_TESTS_SUPPORT_RESULTS_H_
#define HONE_TESTS_SUPPORT_RESULTS_H_

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace hone {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Returns the value. An error ends the test with its message.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

// Returns the error's message, or "no error".
inline std::string ErrorOf(const absl::Status& status) {
  return status.ok() ? "no error" : std::string(status.message());
}

template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return ErrorOf(result.status());
}

}  // namespace hone

#endif  // HONE_TESTS_SUPPORT_RESULTS_H_
