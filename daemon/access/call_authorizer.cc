#include "daemon/access/call_authorizer.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace hone {
namespace {

// The methods open to the query role. They run no new code, and use a device only within the share
// for background tuning.
constexpr std::array kQueryMethods = {
    "CheckWorkload", "ExportHeader",  "GetBest",       "GetDevice",  "GetRange",
    "GetStatus",     "ListDevices",   "ListJobs",      "ListTrials", "ListPromotions",
    "ListWinners",   "ListWorkloads", "ReportTimings", "WatchBest"};

bool IsQuery(absl::string_view method) {
  if (absl::ConsumePrefix(&method, "/hone.v1.Hone/")) {
    return std::ranges::count(kQueryMethods, method) > 0;
  }
  return absl::StartsWith(method, "/grpc.health.") || absl::StartsWith(method, "/grpc.reflection.");
}

// Returns the token's index in `known`. The time taken does not reveal how much of a token matches.
std::optional<size_t> FindToken(const std::vector<std::string>& known, const std::string& token) {
  std::optional<size_t> found;
  for (size_t k = 0; k < known.size(); ++k) {
    if (known[k].size() == token.size() &&
        CRYPTO_memcmp(known[k].data(), token.data(), token.size()) == 0) {
      found = k;
    }
  }
  return found;
}

struct CallerIdentity {
  std::string label;  // Contains no secret, so it may be logged.
  bool is_admin = false;
};

std::optional<CallerIdentity> Identify(const Grants& grants, const Caller& caller) {
  const bool named_admin =
      caller.names &&
      std::ranges::find_first_of(*caller.names, grants.admin_names) != caller.names->end();
  if (!caller.authorization) {
    if (!caller.names) return std::nullopt;
    return CallerIdentity{"certificate " + absl::StrJoin(*caller.names, ", "), named_admin};
  }
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(*caller.authorization, kScheme)) return std::nullopt;
  const std::string token = caller.authorization->substr(kScheme.size());
  if (const std::optional<size_t> place = FindToken(grants.admin_tokens, token)) {
    return CallerIdentity{absl::StrCat("admin token ", *place + 1), true};
  }
  if (const std::optional<size_t> place = FindToken(grants.query_tokens, token)) {
    return CallerIdentity{absl::StrCat("query token ", *place + 1), named_admin};
  }
  return std::nullopt;
}

}  // namespace

absl::Status CallAuthorizer::Admit(const Caller& caller, absl::Duration now) {
  const std::optional<CallerIdentity> identity = Identify(grants_, caller);
  if (!identity) {
    const char* cause = caller.authorization
                            ? "honed does not know this token"
                            : "honed needs a token or a client certificate: set HONE_TOKEN_FILE, "
                              "or HONE_CLIENT_CERT and HONE_CLIENT_KEY";
    refusals_.Note(Refusals::kCredentials, cause);
    return absl::UnauthenticatedError(cause);
  }
  if (!limit_.Admit(identity->label, now)) {
    refusals_.Note(Refusals::kRate, identity->label);
    return absl::ResourceExhaustedError(
        absl::StrCat(identity->label, " has passed its limit of ", grants_.calls_per_second,
                     " calls a second; honed --rate-limit raises it"));
  }
  if (identity->is_admin || IsQuery(caller.method)) return absl::OkStatus();
  refusals_.Note(Refusals::kRole, identity->label);
  const bool registers = caller.method.ends_with("/RegisterWorkload");
  return absl::PermissionDeniedError(
      absl::StrCat(identity->label, " may only query, and this call needs the administer role",
                   registers ? "; name a registered workload in place of a manifest's path" : ""));
}

}  // namespace hone
