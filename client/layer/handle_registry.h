#ifndef HONE_CLIENT_LAYER_HANDLE_REGISTRY_H_
#define HONE_CLIENT_LAYER_HANDLE_REGISTRY_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace hone::layer {

// What the layer knows of each OpenCL object of one kind. The layer holds no reference to them, so
// an entry may outlive its object, until a new one takes the address. Safe from any thread.
template <typename Handle, typename State>
class HandleRegistry {
 public:
  // Null if there is none.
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
  // So that threads with objects of their own seldom meet.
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
