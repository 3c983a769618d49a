#ifndef HONE_CLIENT_CPP_ERRORS_H_
#define HONE_CLIENT_CPP_ERRORS_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hone/client.h"
#include "runtime/backend.h"

namespace hone::library {

inline Error ToError(const absl::Status& status) {
  Error::Code code = Error::Code::kRefused;
  if (absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsOutOfRange(status)) {
    code = Error::Code::kBadInput;
  } else if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    code = Error::Code::kNoDaemon;
  }
  return {code, std::string(status.message())};
}

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw ToError(result.status());
  return *std::move(result);
}

template <typename... Pieces>
Error BadInput(const Pieces&... pieces) {
  return {Error::Code::kBadInput, absl::StrCat(pieces...)};
}

// Calls `body`, and throws an Error in place of the back end's.
template <typename Body>
auto TranslatingErrors(const Body& body) {
  try {
    return body();
  } catch (const runtime::CandidateFault& fault) {
    throw Error(Error::Code::kOpenCl, fault.what());
  } catch (const runtime::DeviceError& error) {
    throw Error(Error::Code::kOpenCl, error.what());
  }
}

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_ERRORS_H_
