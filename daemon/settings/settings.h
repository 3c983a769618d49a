#ifndef HONE_DAEMON_SETTINGS_SETTINGS_H_
#define HONE_DAEMON_SETTINGS_SETTINGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// honed's settings, which `honed --help` describes. Paths are absolute, or empty if not given.
// What background tuning takes of a device's time if no share is set and little is at stake.
inline constexpr double kUsualBackgroundPercent = 4;

struct Settings {
  std::string config;  // The configuration file that was read.

  int builders = 0;  // 0 for as many as the cores and the memory allow.
  int64_t worker_memory_mib = 4096;
  int64_t build_cache_mib = 1024;
  bool race_check = true;
  std::optional<double> background_percent;
  double idle_seconds = 30;
  bool sandbox = true;
  std::vector<std::string> sandbox_read;

  std::string shared_socket;
  std::string socket_group;
  std::string listen;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::vector<std::string> admin_names;
  std::string query_token_file;
  std::string admin_token_file;
  double rate_limit = 2000;
  std::string metrics;

  std::vector<std::string> fleet;  // URLs, which may hold a password: never show them.
  std::string fleet_credentials;
  std::string fleet_ca;
  std::string fleet_cert;
  std::string fleet_key;
  int fleet_replicas = 1;

  // The files that no one but the daemon should read.
  std::vector<std::string> Secrets() const;
};

// Takes each setting from its flag, or else its environment variable, or else the configuration
// file. Returns nullopt if it has printed the help or the version instead.
absl::StatusOr<std::optional<Settings>> ReadSettings(int argc, const char* const* argv);

}  // namespace hone

#endif  // HONE_DAEMON_SETTINGS_SETTINGS_H_
