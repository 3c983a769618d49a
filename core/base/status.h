// Shorthand for making and passing on absl::Status.

#ifndef HONE_CORE_BASE_STATUS_H_
#define HONE_CORE_BASE_STATUS_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace hone {

// Returns an INVALID_ARGUMENT error whose message is the pieces joined.
template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// Does the same for FAILED_PRECONDITION.
template <typename... Pieces>
absl::Status FailedPrecondition(const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

// Returns `status` with "`where`: " before its message. An OK status is unchanged.
inline absl::Status At(const std::string& where, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(where, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> At(const std::string& where, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(where, result.status());
}

// These throw an error as an absl::Status, for code whose caller catches that: the readers of a
// manifest, and the body of a transaction.
inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) throw absl::Status(status);
}
template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

}  // namespace hone

#define HONE_RETURN_IF_ERROR(expression)                                                \
  do {                                                                                  \
    if (absl::Status hone_status = (expression); !hone_status.ok()) return hone_status; \
  } while (false)

#define HONE_JOIN_INNER(a, b) a##b
#define HONE_JOIN(a, b) HONE_JOIN_INNER(a, b)

// This macro expands to several statements, so it needs braces under an `if`.
#define HONE_ASSIGN_OR_RETURN(target, expression)                                                 \
  auto HONE_JOIN(hone_result_, __LINE__) = (expression);                                          \
  if (!HONE_JOIN(hone_result_, __LINE__).ok()) return HONE_JOIN(hone_result_, __LINE__).status(); \
  target = *std::move(HONE_JOIN(hone_result_, __LINE__))  // NOLINT(bugprone-macro-parentheses)

#endif  // HONE_CORE_BASE_STATUS_H_
