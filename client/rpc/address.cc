#include "client/rpc/address.h"

#include "core/base/home.h"

namespace hone::rpc {

Address Address::FromEnvironment() {
  const auto anchored = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return path.empty() ? path : std::filesystem::absolute(path, ignored);
  };
  return {.home = anchored(Home::Configured()),
          .target = EnvironmentVariable("HONE_ADDRESS"),
          .token_file = anchored(EnvironmentVariable("HONE_TOKEN_FILE")),
          .authorities = anchored(EnvironmentVariable("HONE_SERVER_CA")),
          .certificate = anchored(EnvironmentVariable("HONE_CLIENT_CERT")),
          .key = anchored(EnvironmentVariable("HONE_CLIENT_KEY"))};
}

}  // namespace hone::rpc
