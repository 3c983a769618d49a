#ifndef HONE_CLIENT_CPP_STARTER_H_
#define HONE_CLIENT_CPP_STARTER_H_

#include <filesystem>

#include "absl/status/status.h"

namespace hone::library {

// Runs `hone start`, from this library's installation or else from PATH, and waits for it. The
// command changes its own environment for the daemon's sake, which a library must not. A failure is
// UNAVAILABLE, with what the command said.
absl::Status StartDaemon(const std::filesystem::path& home);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_STARTER_H_
