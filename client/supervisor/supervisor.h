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
#include "client/capture/launch.h"
#include "client/layer/layer_session.h"

namespace hone::supervisor {

// Runs a command under the layer, and reads the slots and files that the layer fills in. session(),
// DiscardCapture and TakeWorkload are safe from any thread; the rest are for one thread.
class Supervisor {
 public:
  // Creates a session in a new folder within `place`, and removes the folders of killed sessions.
  static absl::StatusOr<std::unique_ptr<Supervisor>> Create(layer::SessionMode mode,
                                                            const std::filesystem::path& place,
                                                            int64_t capture_limit_bytes);
  ~Supervisor() { RemoveFolder(); }

  // Runs the command, and returns its status from waitpid. Calls Update and then `on_poll` whenever
  // the layer asks, a few times a second besides, and at the end. `on_poll` must decide new slots.
  absl::StatusOr<int> Run(const std::vector<std::string>& command, bool stdout_to_stderr,
                          const std::function<void()>& on_poll);
  // One step of Run. Finds the new slots and, once the command has ended, makes all captures final.
  void Update(absl::Duration wall_time, bool has_ended);

  // The slots that the layer has announced, in the order in which they were found.
  const std::vector<layer::LaunchSlot*>& slots() const { return slots_; }
  const capture::Kernel& KernelOf(const layer::LaunchSlot& slot) {
    return kernels_.at(slot.kernel_id);
  }

  // These take a slot in kCaptured, and delete its captured buffers from the disk. A comment in the
  // workload names the `frozen` scalars.
  void DiscardCapture(const layer::LaunchSlot& slot) const;
  absl::StatusOr<Bundle> TakeWorkload(const layer::LaunchSlot& slot, const capture::Kernel& kernel,
                                      const std::vector<std::string>& frozen = {}) const;

  // The scalars that varied between the slot's launches, but are constants in its workload.
  std::vector<std::string> FrozenScalars(const layer::LaunchSlot& slot) const;

  const layer::LayerSession& session() const { return *session_; }
  absl::Duration wall_time() const { return wall_time_; }
  const std::vector<std::string>& notices() const { return notices_; }

  // Ends the session. Processes that outlive the command carry on without it.
  void RemoveFolder() const;

 private:
  explicit Supervisor(std::unique_ptr<layer::LayerSession> session)
      : session_(std::move(session)) {}
  void AddKernel(uint64_t id);
  capture::CapturedLaunch ReadLaunch(const layer::LaunchSlot& slot, uint32_t number) const;
  std::vector<capture::CapturedLaunch> KeptLaunches(const layer::LaunchSlot& slot) const;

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
