#ifndef HONE_CLIENT_LAYER_HANDLE_REGISTRY_H_
#define HONE_CLIENT_LAYER_HANDLE_REGISTRY_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace hone::layer {

// A process-wide map from OpenCL handles of one type to the layer's state for them. It does not
// retain the objects, so an entry may outlive its object until a new one takes the same address.
// Safe from any thread.
template <typename Handle, typename State>
class HandleRegistry {
 public:
  // Null if the handle is unknown.
  static std::shared_ptr<State> Find(Handle handle) {
    Shard& shard = ShardOf(handle);
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.states.find(handle);
    return found == shard.states.end() ? nullptr : found->second;
  }

  // A null `state` forgets the handle.
  static void Set(Handle handle, std::shared_ptr<State> state) {
    Shard& shard = ShardOf(handle);
    const std::scoped_lock lock(shard.mutex);
    if (state == nullptr) {
      shard.states.erase(handle);
    } else {
      shard.states[handle] = std::move(state);
    }
  }

 private:
  // The map is sharded so that threads that use different objects seldom share a lock.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<Handle, std::shared_ptr<State>> states;
  };

  static Shard& ShardOf(Handle handle) {
    static auto& shards = *new std::array<Shard, 61>;
    return shards[reinterpret_cast<uintptr_t>(handle) % shards.size()];
  }
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_HANDLE_REGISTRY_H_
