#ifndef HONE_CLIENT_SUPERVISOR_LAUNCH_STORE_H_
#define HONE_CLIENT_SUPERVISOR_LAUNCH_STORE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/layer/shared_state.h"
#include "hone/v1/layer.pb.h"

namespace hone::supervisor {

// What `hone run` remembers between runs: one small file for each launch, named after its workload.
// It lets a winner apply from a run's first launch, even if no daemon runs. It only caches the
// daemon's answers, so errors in reading or writing are ignored. Safe from any thread or process.
class LaunchStore {
 public:
  struct StoredLaunch {
    v1::LaunchState state = v1::LAUNCH_STATE_NOTED;
    int64_t stored_bytes = 0;          // The size of its workload in the daemon's database.
    layer::Extents local{};            // The winning work-group size.
    double speedup = 0;                // 0 for a pin.
    int64_t saved_ns = 0;              // For each launch.
    bool data_is_uncheckable = false;  // Its data cannot tell a wrong kernel from a right one.
    bool search_unfinished = false;    // Its search was cut short, and should go on.

    bool registered() const { return state != v1::LAUNCH_STATE_NOTED; }
    bool pinned() const { return state == v1::LAUNCH_STATE_TUNED && speedup == 0; }
    // A launch with a winner or a pin keeps its data, since new data would retire them.
    bool wants_better_data() const {
      return data_is_uncheckable && state != v1::LAUNCH_STATE_TUNED;
    }
  };

  explicit LaunchStore(const std::filesystem::path& home) : folder_(home / "launches") {}

  // Also marks the launch as recently used.
  std::optional<StoredLaunch> Find(const std::string& name) const;
  void Put(const std::string& name, const StoredLaunch& stored) const;
  void Erase(const std::string& name) const;
  // Returns the least recently used names that must go for the rest to be within the limits. Pinned
  // launches are neither counted nor returned.
  std::vector<std::string> ToEvict(size_t most_launches, int64_t most_bytes) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_LAUNCH_STORE_H_
