#include "daemon/access/sandbox.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

#include <algorithm>

namespace hone {
namespace {

namespace fs = std::filesystem;

// Landlock's features that Debian 12's headers lack, each with the ABI version that added it.
struct RulesetAttributes {
  uint64_t files = 0;
  uint64_t network = 0;
  uint64_t scopes = 0;
};
constexpr int kReferVersion = 2;
constexpr int kTruncateVersion = 3;
constexpr uint64_t kTruncate = 1 << 14;
constexpr int kNetworkVersion = 4;
constexpr uint64_t kBindAndConnectTcp = 3;
constexpr int kSignalVersion = 6;
constexpr uint64_t kSignalScope = 2;

constexpr uint64_t kVersionOneRights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t kRead =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
// Landlock accepts only these rights in a rule on a file, as opposed to a folder.
constexpr uint64_t kFileRights = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                 LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;

std::vector<fs::path> Resolved(const std::vector<fs::path>& paths) {
  std::vector<fs::path> resolved;
  for (const fs::path& path : paths) {
    std::error_code error;
    if (fs::path real = fs::canonical(path, error); !error) resolved.push_back(std::move(real));
  }
  return resolved;
}

// A Landlock rule can only allow, and covers all that is beneath a folder. So a folder that holds
// one of the exceptions is allowed entry by entry. A path that cannot be opened gets no rule.
void Allow(const Descriptor& ruleset, const fs::path& path, uint64_t rights,
           const std::vector<fs::path>& exceptions) {
  if (std::ranges::count(exceptions, path) > 0) return;
  const auto is_beneath = [&](const fs::path& other) {
    return std::ranges::mismatch(path, other).in1 == path.end();
  };
  std::error_code error;
  if (std::ranges::any_of(exceptions, is_beneath)) {
    for (fs::directory_iterator entry(path, error); entry != fs::end(entry);
         entry.increment(error)) {
      if (!entry->is_symlink(error)) Allow(ruleset, entry->path(), rights, exceptions);
    }
    // Allow listing the folder, unless that would allow listing a hidden folder beneath it too.
    const auto would_show = [&](const fs::path& other) {
      return is_beneath(other) && fs::is_directory(other, error);
    };
    if (std::ranges::any_of(exceptions, would_show)) return;
    rights = LANDLOCK_ACCESS_FS_READ_DIR;
  }
  const Descriptor file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const landlock_path_beneath_attr rule{
      fs::is_directory(path, error) ? rights : rights & kFileRights, file.get()};
  syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

}  // namespace

Sandbox::Sandbox(SandboxPaths paths)
    : paths_(std::move(paths)),
      landlock_version_(static_cast<int>(
          syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION))),
      enabled_(true) {
  paths_.hidden.insert(paths_.hidden.end(), {"/home", "/root", "/run/credentials", "/run/secrets"});
  // NVIDIA's driver does not start unless it can name its threads through /proc.
  paths_.writable.insert(paths_.writable.end(), {"/dev", "/proc"});
}

absl::StatusOr<Descriptor> Sandbox::MakeRuleset() const {
  // The first version forbids all renames across folders, without which PoCL links no kernel.
  if (landlock_version_ < kReferVersion) return Descriptor();
  RulesetAttributes handled{.files = kVersionOneRights | LANDLOCK_ACCESS_FS_REFER};
  if (landlock_version_ >= kTruncateVersion) handled.files |= kTruncate;
  if (landlock_version_ >= kNetworkVersion) handled.network = kBindAndConnectTcp;
  if (landlock_version_ >= kSignalVersion) handled.scopes = kSignalScope;
  Descriptor ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!ruleset.valid()) {
    return absl::InternalError("cannot confine a worker: " +
                               std::generic_category().message(errno));
  }
  std::vector<fs::path> exceptions = Resolved(paths_.hidden);
  std::erase(exceptions, "/");  // In some containers the user's home is "/".
  for (const fs::path& path : Resolved(paths_.readable)) {
    Allow(ruleset, path, kRead, exceptions);
    // The ICD loader must list its folder, even where that holds Hone's home.
    if (std::ranges::count(exceptions, path) == 0)
      Allow(ruleset, path, LANDLOCK_ACCESS_FS_READ_DIR, {});
  }
  for (const fs::path& path : Resolved(paths_.writable)) {
    Allow(ruleset, path, handled.files, exceptions);
  }
  for (fs::path& path : Resolved({"/tmp", "/var/tmp", "/run/user", "/media"})) {
    exceptions.push_back(std::move(path));
  }
  Allow(ruleset, "/", kRead, exceptions);
  return ruleset;
}

std::vector<v1::Protection> Sandbox::Protections() const {
  std::vector<v1::Protection> protections;
  const auto add = [&](const char* name, const char* effect, int version = 0,
                       const char* kernel = "") {
    v1::Protection& protection = protections.emplace_back();
    protection.set_name(name);
    protection.set_active(version == 0 || landlock_version_ >= version);
    protection.set_detail(protection.active() ? effect
                          : enabled_
                              ? absl::StrCat("needs Linux ", kernel, " with Landlock enabled")
                              : "the sandbox is switched off");
  };
  add("privileges", "workers have no capabilities, and can gain no privileges");
  add("descriptors", "workers inherit none of the daemon's descriptors");
  add("connections", "workers cannot connect to the daemon's unix sockets");
  add("files", "workers cannot open the database, keys or home folders", kReferVersion, "5.19");
  add("network", "workers cannot use TCP", kNetworkVersion, "6.7");
  add("signals", "workers cannot signal other processes", kSignalVersion, "6.12");
  return protections;
}

}  // namespace hone
