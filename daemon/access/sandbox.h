#ifndef HONE_DAEMON_ACCESS_SANDBOX_H_
#define HONE_DAEMON_ACCESS_SANDBOX_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/descriptor.h"
#include "hone/v1/operations.pb.h"

namespace hone {

// The files that workers may use. Drivers are installed in too many ways to list what they read, so
// workers may read everything except the users' own folders and the temporary ones.
struct SandboxPaths {
  // Paths that workers cannot open, such as Hone's home and its keys. A path within one of these is
  // still allowed if a list below names it.
  std::vector<std::filesystem::path> hidden;
  std::vector<std::filesystem::path> readable;
  std::vector<std::filesystem::path> writable;  // Besides /dev and /proc.
};

// Confines workers with Landlock, as far as the kernel allows. Safe from any thread.
class Sandbox {
 public:
  // Makes a sandbox that is switched off.
  Sandbox() = default;
  explicit Sandbox(SandboxPaths paths);

  // Returns the ruleset that a new worker applies to itself, or an invalid descriptor if Landlock
  // is off or too old. Rules name the files that exist now, so each worker needs a new ruleset.
  absl::StatusOr<Descriptor> MakeRuleset() const;

  // Lists each protection, by Landlock or otherwise, and whether it is active.
  std::vector<v1::Protection> Protections() const;

 private:
  SandboxPaths paths_;
  int landlock_version_ = 0;
  bool enabled_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_SANDBOX_H_
