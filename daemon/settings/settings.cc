#include "daemon/settings/settings.h"

#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/home.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

// Marks an option as a path. In a configuration file, its value is relative to the file's folder.
constexpr const char* kPathType = "PATH";

// Adds the flags of one section of the help. "--idle-time" is also HONE_IDLE_TIME.
class FlagSection {
 public:
  FlagSection(CLI::App& app, const char* title) : app_(app), title_(title) {}

  template <typename T>
  CLI::Option* Add(const std::string& name, T& value, const char* help, const char* type) const {
    return app_.add_option("--" + name, value, help)
        ->envname("HONE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}})))
        ->check([](const std::string& text) {
          double number = 0;
          const bool is_nan = std::is_assignable_v<T&, double> && !std::is_same_v<T, std::string> &&
                              absl::SimpleAtod(text, &number) && std::isnan(number);
          return is_nan ? "must be a number" : "";
        })
        ->type_name(type)
        ->group(title_);
  }

  template <typename T>
  CLI::Option* AddPath(const std::string& name, T& value, const char* help) const {
    const auto make_absolute = [](const std::string& path) {
      std::error_code ignored;
      return std::filesystem::absolute(path, ignored).string();
    };
    return Add(name, value, help, kPathType)->transform(make_absolute);
  }

 private:
  CLI::App& app_;
  const char* title_;
};

void AddTuningOptions(CLI::App& app, Settings& settings) {
  const FlagSection tuning(app, "Tuning");
  tuning
      .Add("builders", settings.builders,
           "Processes that build ahead, for each device [as the cores and memory allow]", "N")
      ->check(CLI::Range(1, 256));
  tuning
      .Add("worker-memory", settings.worker_memory_mib,
           "What a worker may hold besides a study's buffers [4096]", "MIB")
      ->check(CLI::Range(64, 1 << 24));
  tuning
      .Add("build-cache", settings.build_cache_mib, "Builds to keep for each driver [1024]", "MIB")
      ->check(CLI::Range(1, 4096));
  tuning
      .Add("background-share", settings.background_percent,
           "Of each device's time, the most that background tuning may take; 0 turns it off "
           "[4, and more while plans are slow]",
           "PERCENT")
      ->check(CLI::Range(0.0, 100.0));
  tuning
      .Add("idle-time", settings.idle_seconds,
           "Time without work after which a device's workers leave [30]", "SECONDS")
      ->check(CLI::Range(0.0, 86400.0));
  tuning.Add("race-check", settings.race_check,
             "Whether a winner must first pass hone-counter's race check [on]", "on|off");
}

void AddAccessOptions(CLI::App& app, Settings& settings) {
  const FlagSection access(app, "Access");
  access.AddPath("shared-socket", settings.shared_socket, "A second unix socket, outside the home");
  access.Add("socket-group", settings.socket_group, "Who may use it, with every right", "GROUP");
  access.Add("listen", settings.listen, "Also serve TCP, with TLS and credentials", "HOST:PORT");
  access.AddPath("tls-cert", settings.tls_cert, "The daemon's certificate chain, as PEM");
  access.AddPath("tls-key", settings.tls_key, "Its private key, as PEM");
  access.AddPath("query-token-file", settings.query_token_file, "Tokens that may query");
  access.AddPath("admin-token-file", settings.admin_token_file, "Tokens that may administer");
  access.AddPath("tls-client-ca", settings.tls_client_ca,
                 "The authorities whose client certificates may query");
  access
      .Add("admin-names", settings.admin_names, "Client certificates that may administer", "NAME")
      ->delimiter(',');
  access
      .Add("rate-limit", settings.rate_limit,
           "Calls a second over TCP, for each token or certificate [2000]", "N")
      ->check(CLI::Range(1.0, 1e6));
  access.Add("metrics", settings.metrics, "Serve Prometheus metrics on loopback", "127.0.0.1:PORT");
  access.Add("sandbox", settings.sandbox, "Whether to confine workers with Landlock [on]",
             "on|off");
  access.AddPath("sandbox-read", settings.sandbox_read, "More that workers may read, for a driver")
      ->delimiter(':');
}

void AddFleetOptions(CLI::App& app, Settings& settings) {
  const FlagSection fleet(app, "Fleet");
  fleet.Add("fleet", settings.fleet, "Share tuning through these NATS servers", "URL")
      ->delimiter(',');
  fleet.AddPath("fleet-credentials", settings.fleet_credentials, "A NATS credentials file");
  fleet.AddPath("fleet-ca", settings.fleet_ca,
                "The authorities that vouch for the servers, as PEM");
  fleet.AddPath("fleet-cert", settings.fleet_cert, "This node's certificate chain, as PEM");
  fleet.AddPath("fleet-key", settings.fleet_key, "Its private key, as PEM");
  fleet
      .Add("fleet-replicas", settings.fleet_replicas,
           "Servers that keep the results, if this node is the first to join [1]", "N")
      ->check(CLI::Range(1, 5));
}

// Returns a TOML value as it would be written on the command line.
absl::StatusOr<std::string> FlagText(const toml::node& node) {
  if (node.is_string()) return **node.as_string();
  if (node.is_boolean()) return **node.as_boolean() ? "true" : "false";
  if (node.is_integer()) return absl::StrCat(**node.as_integer());
  if (node.is_floating_point()) return absl::StrCat(**node.as_floating_point());
  return Invalid("expected a string, a number, true or false");
}

absl::Status Apply(const toml::node& value, const std::filesystem::path& folder,
                   CLI::Option& option) {
  std::vector<const toml::node*> items = {&value};
  if (value.is_array() && option.get_items_expected_max() > 1) {
    items.clear();
    for (const toml::node& item : *value.as_array()) items.push_back(&item);
  }
  const bool is_path = option.get_type_name().starts_with(kPathType);
  const bool is_overridden = option.count() > 0;
  for (const toml::node* item : items) {
    HONE_ASSIGN_OR_RETURN(const std::string text, FlagText(*item));
    if (is_overridden || text.empty()) continue;
    option.add_result(is_path ? (folder / text).string() : text);
  }
  try {
    if (!is_overridden && option.count() > 0) option.run_callback();
  } catch (const CLI::Error& error) {
    return Invalid(error.what());
  }
  return absl::OkStatus();
}

// Sets those of `app`'s options that have no value yet from a flat TOML file. Its keys are the
// options' names, with underscores.
absl::Status ApplyConfigFile(const std::filesystem::path& path, CLI::App& app) {
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return Invalid(path.string(), ":", error.source().begin.line, ": ",
                   std::string(error.description()));
  }
  std::map<std::string, CLI::Option*> options;
  std::vector<std::string> keys;
  for (CLI::Option* option : app.get_options()) {
    if (!option->get_configurable()) continue;
    keys.push_back(absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}}));
    options[keys.back()] = option;
  }
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    const std::string where = absl::StrCat(path.string(), ":", key.source().begin.line);
    if (!options.contains(name)) {
      return Invalid(where, ": unknown key \"", name, "\"", Suggestion(name, keys));
    }
    HONE_RETURN_IF_ERROR(At(where, Apply(value, path.parent_path(), *options[name])));
  }
  return absl::OkStatus();
}

absl::Status CheckAccess(const Settings& settings) {
  if (!settings.socket_group.empty() && settings.shared_socket.empty()) {
    return Invalid(
        "socket-group needs shared-socket: a path that the group can reach, unlike the home");
  }
  if (!settings.admin_names.empty() && settings.tls_client_ca.empty()) {
    return Invalid("admin-names needs tls-client-ca, which vouches for the names");
  }
  if (settings.listen.empty()) return absl::OkStatus();
  if (settings.tls_cert.empty() || settings.tls_key.empty()) {
    return Invalid("listen needs tls-cert and tls-key: honed never serves TCP without TLS");
  }
  if (settings.query_token_file.empty() && settings.admin_token_file.empty() &&
      settings.tls_client_ca.empty()) {
    return Invalid(
        "listen needs query-token-file, admin-token-file or tls-client-ca: honed never serves TCP "
        "without credentials");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> Settings::Secrets() const {
  std::vector<std::string> secrets = {tls_key, query_token_file, admin_token_file,
                                      fleet_credentials, fleet_key};
  const auto has_password = [](const std::string& url) { return url.find('@') != url.npos; };
  if (std::ranges::any_of(fleet, has_password)) secrets.push_back(config);
  std::erase(secrets, "");
  return secrets;
}

absl::StatusOr<std::optional<Settings>> ReadSettings(int argc, const char* const* argv) {
  Settings settings;
  CLI::App app("Hone's daemon. Runs in the foreground on $HONE_HOME; `hone` starts it when needed.",
               "honed");
  app.set_version_flag("--version", HONE_VERSION);
  FlagSection(app, "Options")
      .AddPath("config", settings.config,
               "A TOML file of these settings, as in idle_time = 60 [$HONE_HOME/honed.toml]")
      ->configurable(false);
  AddTuningOptions(app, settings);
  AddAccessOptions(app, settings);
  AddFleetOptions(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return Invalid(error.what(), "; see `honed --help`");
  }
  if (settings.config.empty()) {
    HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
    std::error_code ignored;
    if (std::filesystem::exists(home.config(), ignored)) settings.config = home.config();
  }
  if (!settings.config.empty()) HONE_RETURN_IF_ERROR(ApplyConfigFile(settings.config, app));
  HONE_RETURN_IF_ERROR(CheckAccess(settings));
  return settings;
}

}  // namespace hone
