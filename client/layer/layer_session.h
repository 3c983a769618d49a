#ifndef HONE_CLIENT_LAYER_LAYER_SESSION_H_
#define HONE_CLIENT_LAYER_LAYER_SESSION_H_

#include <chrono>
#include <memory>
#include <string>

#include "client/layer/shared_state.h"
#include "core/base/descriptor.h"

namespace hone::layer {

// Names the session's folder. Without it, the layer does nothing.
inline constexpr const char* kSessionVariable = "HONE_LAYER_SESSION";

// The folder through which one `hone record` or `hone run` meets the layer: the board, and the
// records. The layer keeps no descriptor and no thread for it. Safe from any thread.
class LayerSession {
 public:
  // For `hone`, in an empty folder. Null, with errno set, on failure.
  static std::unique_ptr<LayerSession> Create(const std::string& folder, Mode mode,
                                            int64_t capture_limit_bytes);
  // For the layer. Null if there is no session there, or its host has gone.
  static std::unique_ptr<LayerSession> Join(const std::string& folder);
  // Whether the folder is that of a session whose host was killed.
  static bool IsAbandoned(const std::string& folder);
  ~LayerSession();

  SharedState& board() const { return *shared_; }
  const std::string& folder() const { return folder_; }
  std::string KernelPath(uint64_t kernel_id) const;
  std::string NotesPath(uint64_t kernel_id) const;
  // Of the site's capture with this number.
  std::string LaunchPath(const LaunchSlot& slot, uint32_t number) const;
  std::string BufferPath(const LaunchSlot& slot, uint32_t number, size_t argument) const;
  void RemoveBuffers(const LaunchSlot& slot, uint32_t number, size_t argument_count) const;

  bool SupervisorIsAlive() const;

  // Wakes the host. Safe in a signal handler.
  void WakeSupervisor() const;
  // Returns when the bell differs from `heard`, or after `patience`.
  void AwaitWake(uint32_t seen, std::chrono::nanoseconds timeout) const;

  // Moves a site on from kNew, and lets its launches go.
  static void Decide(LaunchSlot& slot, SlotStage stage);
  // False if `patience` passes first, or the host has gone.
  bool AwaitDecision(LaunchSlot& slot, std::chrono::nanoseconds timeout) const;

 private:
  LayerSession(std::string folder, SharedState* shared) : folder_(std::move(folder)), shared_(shared) {}
  static std::unique_ptr<LayerSession> Map(const std::string& folder, const Descriptor& file);

  std::string folder_;
  SharedState* shared_;
  Descriptor lock_;  // The host's, which the kernel frees when it dies.
};

// Adds to a file, which it creates if need be. False, with errno set, on failure.
bool AppendToFile(const std::string& path, const char* data, size_t size_bytes);
// False unless the file has all those bytes.
bool ReadFileAt(const std::string& path, uint64_t offset, char* data, size_t size_bytes);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_LAYER_SESSION_H_
