#ifndef HONE_CLIENT_SUPERVISOR_LEDGER_H_
#define HONE_CLIENT_SUPERVISOR_LEDGER_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/layer/shared_state.h"
#include "hone/v1/layer.pb.h"

namespace hone::supervisor {

// What `hone run` remembers of each launch between runs, by its workload's name: a small file each.
// With it a winner applies from a run's first launch, whether or not a daemon runs. The daemon has
// the last word, and a lost or damaged entry is only learnt again. Safe from any thread or process.
class Ledger {
 public:
  struct StoredLaunch {
    v1::LaunchState state = v1::LAUNCH_STATE_NOTED;
    int64_t stored_bytes = 0;  // In the daemon's database.
    layer::Extents local{};
    double speedup = 0;  // 0 for a pin.
    int64_t saved_ns = 0;
    bool data_is_uncheckable = false;  // Its data cannot tell a wrong kernel from a right one.
    bool search_unfinished = false;    // Its winner comes from a search that was cut short.

    bool registered() const { return state != v1::LAUNCH_STATE_NOTED; }
    bool pinned() const { return state == v1::LAUNCH_STATE_TUNED && speedup == 0; }
    // Other data would retire its trials, and with them a winner or a pin.
    bool wants_better_data() const {
      return data_is_uncheckable && state != v1::LAUNCH_STATE_TUNED;
    }
  };

  explicit Ledger(const std::filesystem::path& home) : folder_(home / "launches") {}

  // Counts as a use.
  std::optional<StoredLaunch> Find(const std::string& name) const;
  void Put(const std::string& name, const StoredLaunch& stored) const;
  void Erase(const std::string& name) const;
  // The names, of those used longest ago, without which the rest are within the limits. Pins are
  // someone's choice, so they stay and do not count.
  std::vector<std::string> ToEvict(size_t most_launches, int64_t most_bytes) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_LEDGER_H_
