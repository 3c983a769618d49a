// Reads certificates and keys. Errors name the file and its defect, which gRPC's errors would not.

#ifndef HONE_CORE_BASE_PEM_H_
#define HONE_CORE_BASE_PEM_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hone {

// A client's or a server's certificate chain and private key, as PEM.
struct KeyPair {
  std::string certificates;
  std::string key;
  absl::Time expiry;
};

absl::StatusOr<KeyPair> ReadKeyPair(const std::filesystem::path& certificate,
                                    const std::filesystem::path& key);

// Reads the certificates of trusted authorities. Returns "" if `path` is empty.
absl::StatusOr<std::string> ReadAuthorities(const std::filesystem::path& path);

}  // namespace hone

#endif  // HONE_CORE_BASE_PEM_H_
