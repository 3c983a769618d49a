#ifndef HONE_DAEMON_ACCESS_CALL_AUTHORIZER_H_
#define HONE_DAEMON_ACCESS_CALL_AUTHORIZER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "daemon/access/refusals.h"

namespace hone {

// Who may call over TCP. Any client certificate that TLS has verified may query.
struct Grants {
  std::vector<std::string> query_tokens;
  std::vector<std::string> admin_tokens;
  std::vector<std::string> admin_names;  // Names in client certificates.
  double calls_per_second = 0;           // The limit for each token or certificate.
};

// The method and the credentials of a call over TCP.
struct Caller {
  std::string method;                        // "/hone.v1.Hone/GetBest".
  std::optional<std::string> authorization;  // The `authorization` header.
  // The common name and alternative names of the verified client certificate, if there is one.
  std::optional<std::vector<std::string>> names;
};

// Decides whether a call over TCP may run, before any of its request is read. A method that is not
// known to be a query needs the administer role. Safe from any thread.
class CallAuthorizer {
 public:
  // `refusals` must outlive this object.
  CallAuthorizer(Grants grants, Refusals& refusals)
      : grants_(std::move(grants)), refusals_(refusals), limit_(grants_.calls_per_second) {}

  // UNAUTHENTICATED, PERMISSION_DENIED or RESOURCE_EXHAUSTED if the call may not run.
  absl::Status Admit(const Caller& caller, absl::Duration now);

 private:
  const Grants grants_;
  Refusals& refusals_;
  RateLimit limit_;
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_CALL_AUTHORIZER_H_
