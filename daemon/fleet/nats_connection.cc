#include "daemon/fleet/nats_connection.h"

#include <arpa/inet.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/files.h"

namespace hone::fleet {
namespace {

using OptionsHandle = NatsHandle<natsOptions, natsOptions_Destroy>;

constexpr int64_t kReconnectWaitMs = 250;
constexpr int64_t kReconnectJitterMs = 500;
// libnats leaves a server that has not answered two pings.
constexpr int64_t kPingIntervalMs = 5000;
constexpr int kMostPort = 65535;
constexpr int64_t kMostCredentialsBytes = 1 << 20;

std::string AddressOf(const std::string& url) {
  const size_t at = url.rfind('@');
  return url.substr(at != std::string::npos ? at + 1 : url.rfind('/') + 1);
}

// URLs are checked here because libnats's own errors would quote them, password and all.
bool IsWellFormed(const std::string& url) {
  if (!url.starts_with("nats://") && !url.starts_with("tls://")) return false;
  std::string host = url.substr(url.find("//") + 2);
  host.erase(0, host.rfind('@') + 1);
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    int port = 0;
    if (!absl::SimpleAtoi(host.substr(colon + 1), &port) || port < 1 || port > kMostPort) {
      return false;
    }
    host.resize(colon);
  }
  return !host.empty() && std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view(".-_:[]").find(c) != std::string_view::npos;
  });
}

absl::StatusOr<std::vector<std::string>> SplitUrls(const std::string& list) {
  std::vector<std::string> urls = absl::StrSplit(list, ',');
  for (size_t k = 0; k < urls.size(); ++k) {
    absl::StripAsciiWhitespace(&urls[k]);
    if (urls[k].ends_with('/')) urls[k].pop_back();
    if (IsWellFormed(urls[k])) continue;
    return Invalid("--fleet: URL ", k + 1, " of ", urls.size(),
                   " is not of the form nats://[USER:PASSWORD@]HOST[:PORT] or tls://...; commas "
                   "separate URLs, so a password cannot hold one");
  }
  return urls;
}

bool IsLoopback(const std::string& url) {
  const std::string address = AddressOf(url);
  const std::string host = address.substr(0, address.find(':'));
  in_addr number{};
  return host == "localhost" || address.starts_with("[::1]") ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &number) == 1);
}

// libnats 3.4 cannot read a credentials file with CRLF line ends. Worse, if it finds no JWT in a
// file, it sends the whole file to the server, secret seed included. So it reads a clean copy.
absl::StatusOr<Descriptor> CopyCredentials(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMostCredentialsBytes));
  HONE_ASSIGN_OR_RETURN(const std::string text, DecodeText(path, bytes));
  const auto word_after = [&](const char* heading) {
    std::string word;
    std::istringstream(text.substr(std::min(text.find(heading), text.size()))) >> word >> word;
    return word;
  };
  const std::string jwt = word_after("JWT---");
  const std::string seed = word_after("SEED---");
  if (!jwt.starts_with("ey") || !seed.starts_with("SU")) {
    return Invalid(path, " is not a NATS credentials file: it needs a user's JWT and seed");
  }
  Descriptor copy(memfd_create("credentials", MFD_CLOEXEC));
  if (dprintf(copy.get(), "---BEGIN---\n%s\n---END---\n---BEGIN---\n%s\n---END---\n", jwt.c_str(),
              seed.c_str()) < 0) {
    return absl::ResourceExhaustedError("cannot hold a copy of " + path + " in memory");
  }
  return copy;
}

absl::Status SetSecurity(const FleetSettings& settings, const std::vector<std::string>& urls,
                         natsOptions* options, Descriptor& credentials) {
  for (const auto& [flag, path] : {std::pair("--fleet-credentials", settings.credentials),
                                   {"--fleet-ca", settings.ca},
                                   {"--fleet-cert", settings.cert},
                                   {"--fleet-key", settings.key}}) {
    // The value is not shown: someone may have given the secret itself in place of its path.
    if (!path.empty() && std::ifstream(path).peek() == EOF) {
      return Invalid(flag, " must name a file that can be read and is not empty");
    }
  }
  if (settings.cert.empty() != settings.key.empty()) {
    return Invalid("--fleet-cert and --fleet-key go together");
  }
  if (!settings.credentials.empty()) {
    HONE_ASSIGN_OR_RETURN(credentials,
                          At("--fleet-credentials", CopyCredentials(settings.credentials)));
    const std::string copy = absl::StrCat("/proc/self/fd/", credentials.get());
    HONE_RETURN_IF_ERROR(ToStatus("--fleet-credentials", natsOptions_SetUserCredentialsFromFiles(
                                                             options, copy.c_str(), nullptr)));
  }
  if (!settings.ca.empty()) {
    HONE_RETURN_IF_ERROR(ToStatus(
        "--fleet-ca", natsOptions_LoadCATrustedCertificates(options, settings.ca.c_str())));
  }
  if (!settings.cert.empty()) {
    HONE_RETURN_IF_ERROR(ToStatus(
        "--fleet-cert",
        natsOptions_LoadCertificatesChain(options, settings.cert.c_str(), settings.key.c_str())));
  }
  const auto is_tls = [](const std::string& url) { return url.starts_with("tls://"); };
  if (std::ranges::any_of(urls, is_tls) || !settings.ca.empty() || !settings.cert.empty()) {
    return ToStatus("TLS", natsOptions_SetSecure(options, true));
  }
  // libnats offers one URL's password to the others too.
  const auto has_password = [](const std::string& url) {
    return url.find('@') != std::string::npos;
  };
  const bool has_credentials =
      !settings.credentials.empty() || std::ranges::any_of(urls, has_password);
  if (!has_credentials || std::ranges::all_of(urls, IsLoopback)) return absl::OkStatus();
  return Invalid("--fleet: the credentials would cross the network in the clear; use a tls:// URL");
}

// Fills `owner` and `credentials`. The latter must outlive what is made with the options.
absl::Status Configure(const FleetSettings& settings, OptionsHandle& owner,
                       Descriptor& credentials) {
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> urls, SplitUrls(settings.urls));
  HONE_RETURN_IF_ERROR(ToStatus("libnats", natsOptions_Create(owner.out())));
  natsOptions* const options = owner.get();
  std::vector<const char*> servers(urls.size());
  std::ranges::transform(urls, servers.begin(), &std::string::c_str);
  const int64_t timeout_ms = absl::ToInt64Milliseconds(settings.timeout);
  // Without a handler, libnats prints these errors. Any of them that matters also fails a request.
  const auto ignore = [](natsConnection*, natsSubscription*, natsStatus, void*) {};
  for (const natsStatus status :
       {natsOptions_SetServers(options, servers.data(), static_cast<int>(servers.size())),
        natsOptions_SetName(options, "honed"), natsOptions_SetTimeout(options, timeout_ms),
        natsOptions_SetWriteDeadline(options, timeout_ms), natsOptions_SetMaxReconnect(options, -1),
        natsOptions_SetReconnectWait(options, kReconnectWaitMs),
        natsOptions_SetReconnectJitter(options, kReconnectJitterMs, kReconnectJitterMs),
        natsOptions_SetPingInterval(options, std::max(kPingIntervalMs, timeout_ms)),
        natsOptions_SetFailRequestsOnDisconnect(options, true),
        natsOptions_SetSendAsap(options, true),
        natsOptions_SetErrorHandler(options, ignore, nullptr)}) {
    HONE_RETURN_IF_ERROR(ToStatus("libnats", status));
  }
  return SetSecurity(settings, urls, options, credentials);
}

}  // namespace

absl::Status ToStatus(const std::string& action, natsStatus status) {
  if (status == NATS_OK) return absl::OkStatus();
  natsStatus last = NATS_OK;
  const char* const text = nats_GetLastError(&last);
  std::string cause = text != nullptr && last == status ? text : "";
  // The text begins with a place in libnats's source, which is of no use to the user.
  if (const size_t end = cause.find("): "); cause.starts_with('(') && end != std::string::npos) {
    cause.erase(0, end + 3);
  }
  if (cause.empty() || cause.find('@') != std::string::npos) cause = natsStatus_GetText(status);
  return absl::UnavailableError(absl::StrCat(action, ": ", ValidUtf8(cause)));
}

absl::Status NatsConnection::Validate(const FleetSettings& settings) {
  OptionsHandle options;
  Descriptor credentials;
  return Configure(settings, options, credentials);
}

absl::StatusOr<std::shared_ptr<NatsConnection>> NatsConnection::Open(
    const FleetSettings& settings) {
  auto opened = std::make_shared<NatsConnection>();
  OptionsHandle options;
  HONE_RETURN_IF_ERROR(Configure(settings, options, opened->credentials_));
  HONE_RETURN_IF_ERROR(
      ToStatus("cannot connect", natsConnection_Connect(opened->connection_.out(), options.get())));
  return opened;
}

NatsConnection::~NatsConnection() {
  natsConnection_Close(get());
  std::ranges::for_each(discarded_, natsSubscription_Destroy);
}

void NatsConnection::Discard(natsSubscription* subscription) {
  const std::scoped_lock lock(mutex_);
  discarded_.push_back(subscription);
}

bool NatsConnection::EndOneDiscarded() {
  std::unique_lock lock(mutex_);
  if (discarded_.empty()) return false;
  natsSubscription* const subscription = discarded_.back();
  discarded_.pop_back();
  lock.unlock();
  natsSubscription_Unsubscribe(subscription);  // It deletes the consumer, and awaits the reply.
  natsSubscription_Destroy(subscription);
  return true;
}

bool NatsConnection::connected() const {
  return natsConnection_Status(get()) == NATS_CONN_STATUS_CONNECTED;
}

uint64_t NatsConnection::reconnect_count() const {
  NatsHandle<natsStatistics, natsStatistics_Destroy> statistics;
  uint64_t count = 0;
  natsStatistics_Create(statistics.out());
  natsConnection_GetStats(get(), statistics.get());
  natsStatistics_GetCounts(statistics.get(), nullptr, nullptr, nullptr, nullptr, &count);
  return count;
}

std::string NatsConnection::server() const {
  std::array<char, 4096> url{};
  if (natsConnection_GetConnectedUrl(get(), url.data(), url.size()) != NATS_OK) return "";
  return ValidUtf8(AddressOf(url.data()));
}

}  // namespace hone::fleet
