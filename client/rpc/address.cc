#include "client/rpc/address.h"

#include "core/base/home.h"

namespace hone::rpc {

Address Address::FromEnvironment() {
  const auto absolute_path = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return path.empty() ? path : std::filesystem::absolute(path, ignored);
  };
  return {.home = absolute_path(Home::Configured()),
          .target = EnvironmentVariable("HONE_ADDRESS"),
          .token_file = absolute_path(EnvironmentVariable("HONE_TOKEN_FILE")),
          .authorities = absolute_path(EnvironmentVariable("HONE_SERVER_CA")),
          .certificate = absolute_path(EnvironmentVariable("HONE_CLIENT_CERT")),
          .key = absolute_path(EnvironmentVariable("HONE_CLIENT_KEY"))};
}

}  // namespace hone::rpc
