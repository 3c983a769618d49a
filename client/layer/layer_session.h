#ifndef HONE_CLIENT_LAYER_LAYER_SESSION_H_
#define HONE_CLIENT_LAYER_LAYER_SESSION_H_

#include <chrono>
#include <memory>
#include <string>

#include "client/layer/shared_state.h"
#include "core/base/descriptor.h"

namespace hone::layer {

// The environment variable that names the session's folder. Without it, the layer does nothing.
inline constexpr const char* kSessionVariable = "HONE_LAYER_SESSION";

inline constexpr const char* kLayerName = "libhone_layer.so";
inline constexpr const char* kHostLoaderName = "libhone_host_loader.so";

// The folder through which a supervisor and the layer communicate: the SharedState, the records and
// the captured buffers. The layer keeps no descriptor or thread for it. Safe from any thread.
class LayerSession {
 public:
  // Creates a session in an empty folder, for the supervisor. Null, with errno set, on failure.
  static std::unique_ptr<LayerSession> Create(const std::string& folder, SessionMode mode,
                                              int64_t capture_limit_bytes);
  // Joins a session, for the layer. Null if the folder has none, or its supervisor has ended.
  static std::unique_ptr<LayerSession> Join(const std::string& folder);
  // Whether the folder holds a session whose supervisor was killed.
  static bool IsAbandoned(const std::string& folder);
  ~LayerSession();

  SharedState& shared() const { return *shared_; }
  const std::string& folder() const { return folder_; }
  // Each holds a KernelRecord with the source of a binary, under the binary's name. The first is
  // for this session's. The second links to those of earlier sessions, and need not exist.
  std::string NewBinariesFolder() const { return folder_ + "/new-binaries"; }
  std::string KnownBinariesFolder() const { return folder_ + "/known-binaries"; }
  std::string KernelPath(uint64_t kernel_id) const;
  std::string NotesPath(uint64_t kernel_id) const;
  // These name the files of the slot's capture with this number.
  std::string LaunchPath(const LaunchSlot& slot, uint32_t number) const;
  std::string BufferPath(const LaunchSlot& slot, uint32_t number, size_t argument) const;
  void RemoveBuffers(const LaunchSlot& slot, uint32_t number, size_t argument_count) const;

  bool SupervisorIsAlive() const;

  // Safe in a signal handler.
  void WakeSupervisor() const;
  // Returns when wake_count differs from `seen`, or after `timeout`.
  void AwaitWake(uint32_t seen, std::chrono::nanoseconds timeout) const;

  // Moves an undecided slot to `stage`, and lets its launches run. Other slots stay as they are.
  static void Decide(LaunchSlot& slot, SlotStage stage);
  // Waits for Decide. False if `timeout` passes first, or the supervisor has ended.
  bool AwaitDecision(LaunchSlot& slot, std::chrono::nanoseconds timeout) const;

 private:
  LayerSession(std::string folder, SharedState* shared)
      : folder_(std::move(folder)), shared_(shared) {}
  static std::unique_ptr<LayerSession> Map(const std::string& folder, const Descriptor& file);

  std::string folder_;
  SharedState* shared_;
  Descriptor lock_;  // Held by the supervisor, and released by the system if it dies.
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_LAYER_SESSION_H_
