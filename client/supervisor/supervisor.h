#ifndef HONE_CLIENT_SUPERVISOR_SUPERVISOR_H_
#define HONE_CLIENT_SUPERVISOR_SUPERVISOR_H_

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/capture/kernel.h"
#include "client/layer/layer_session.h"

namespace hone::supervisor {

// Runs a command under the layer, and reads what the layer leaves. The const methods are safe from
// any thread.
class Supervisor {
 public:
  // Keeps the session in a new folder within `place`, and clears away those of killed sessions.
  static absl::StatusOr<std::unique_ptr<Supervisor>> Create(layer::Mode mode,
                                                            const std::filesystem::path& place,
                                                            int64_t capture_limit_bytes);
  ~Supervisor() { RemoveFolder(); }

  // Gives the command's status as from waitpid. Until it ends, `tend` is called whenever the layer
  // rings, and a few times a second besides. It has to answer the new sites. By its last call, each
  // wanted site that has a capture is captured.
  absl::StatusOr<int> Run(const std::vector<std::string>& command, bool stdout_to_stderr,
                          const std::function<void()>& on_poll);

  // Those that are filled in, and whose kernels are.
  const std::vector<layer::LaunchSlot*>& slots() const { return slots_; }
  const capture::Kernel& KernelOf(const layer::LaunchSlot& slot) {
    return kernels_.at(slot.kernel_id);
  }

  // For a site that is captured. These free its disk space.
  void DiscardCapture(const layer::LaunchSlot& slot) const;
  absl::StatusOr<Bundle> TakeWorkload(const layer::LaunchSlot& slot,
                                      const capture::Kernel& kernel) const;

  const layer::LayerSession& session() const { return *session_; }
  absl::Duration wall_time() const { return wall_time_; }
  const std::vector<std::string>& notices() const { return notices_; }

  // Processes that outlive the command carry on without it.
  void RemoveFolder() const;

 private:
  explicit Supervisor(std::unique_ptr<layer::LayerSession> session)
      : session_(std::move(session)) {}
  void FindNewSlots();
  void AddKernel(uint64_t id);
  layer::LaunchRecord ReadLaunch(const layer::LaunchSlot& slot) const;

  std::unique_ptr<layer::LayerSession> session_;
  std::vector<std::string> environment_;
  std::vector<std::string> notices_;
  std::vector<bool> found_ = std::vector<bool>(layer::SharedState::kSlotCount);
  std::vector<layer::LaunchSlot*> slots_;
  std::map<uint64_t, capture::Kernel> kernels_;
  absl::Duration wall_time_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_SUPERVISOR_H_
