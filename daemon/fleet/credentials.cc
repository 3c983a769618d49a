#include "daemon/fleet/credentials.h"

#include <cstring>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/private_files.h"
#include "core/base/status.h"
#include "daemon/fleet/connection.h"

namespace hone::fleet {
namespace {

struct Credentials {
  std::string jwt;
  std::string seed;
};

// Each follows a line such as "-----BEGIN NATS USER JWT-----".
absl::StatusOr<Credentials> ReadCredentials(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadSmallText(path));
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  Credentials found;
  for (size_t k = 1; k < words.size(); ++k) {
    if (found.jwt.empty() && words[k - 1].starts_with("JWT---")) found.jwt = words[k];
    if (found.seed.empty() && words[k - 1].starts_with("SEED---")) found.seed = words[k];
  }
  if (!found.jwt.empty() && found.seed.starts_with("SU")) return found;
  return Invalid(path, " is not a NATS credentials file: it needs a user's JWT and seed");
}

// libnats frees what these give.
natsStatus Refuse(const absl::Status& status, char** error) {
  *error = strdup(std::string(status.message()).c_str());
  return NATS_ERR;
}

natsStatus GiveJwt(char** jwt, char** error, void* path) {
  const absl::StatusOr<Credentials> read = ReadCredentials(*static_cast<std::string*>(path));
  if (!read.ok()) return Refuse(read.status(), error);
  *jwt = strdup(read->jwt.c_str());
  return NATS_OK;
}

natsStatus Sign(char** error, unsigned char** signature, int* size, const char* nonce, void* path) {
  const absl::StatusOr<Credentials> read = ReadCredentials(*static_cast<std::string*>(path));
  if (!read.ok()) return Refuse(read.status(), error);
  return nats_Sign(read->seed.c_str(), nonce, signature, size);
}

}  // namespace

absl::Status UseCredentials(std::string& path, natsOptions* options) {
  HONE_RETURN_IF_ERROR(At("--fleet-credentials", ReadCredentials(path).status()));
  return Checked("--fleet-credentials",
                 natsOptions_SetUserCredentialsCallbacks(options, GiveJwt, &path, Sign, &path));
}

}  // namespace hone::fleet
