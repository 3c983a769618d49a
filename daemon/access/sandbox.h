#ifndef HONE_DAEMON_ACCESS_SANDBOX_H_
#define HONE_DAEMON_ACCESS_SANDBOX_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/descriptor.h"
#include "hone/v1/operations.pb.h"

namespace hone {

// What workers may touch. Drivers are installed in too many ways to list what they read, so workers
// read all but the users' own folders and the temporary ones; they write next to nothing.
struct SandboxPaths {
  // Out of reach, though what the lists below name within them is not: Hone's home, and its keys.
  std::vector<std::filesystem::path> hidden;
  std::vector<std::filesystem::path> readable;
  std::vector<std::filesystem::path> writable;  // Besides /dev and /proc.
};

// Confines workers with Landlock, as far as the kernel allows. Safe from any thread.
class Sandbox {
 public:
  // One that is off.
  Sandbox() = default;
  explicit Sandbox(SandboxPaths paths);

  // The rules for one worker to restrict itself with; no descriptor if there are none. They name
  // the files that exist now, so each worker gets new ones.
  absl::StatusOr<Descriptor> MakeRuleset() const;

  // All that confines a worker, Landlock or not.
  std::vector<v1::Protection> Protections() const;

 private:
  SandboxPaths paths_;
  int landlock_version_ = 0;
  bool enabled_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_SANDBOX_H_
