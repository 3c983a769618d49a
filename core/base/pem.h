// Reads certificates and keys, and says what is wrong with them, which gRPC would not.

#ifndef HONE_CORE_BASE_PEM_H_
#define HONE_CORE_BASE_PEM_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hone {

// One side's proof of who it is, as PEM.
struct KeyPair {
  std::string certificates;
  std::string key;
  absl::Time expiry;
};

absl::StatusOr<KeyPair> ReadKeyPair(const std::filesystem::path& certificate,
                                    const std::filesystem::path& key);

// Empty if `path` is.
absl::StatusOr<std::string> ReadAuthorities(const std::filesystem::path& path);

}  // namespace hone

#endif  // HONE_CORE_BASE_PEM_H_
