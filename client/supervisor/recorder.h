#ifndef HONE_CLIENT_SUPERVISOR_RECORDER_H_
#define HONE_CLIENT_SUPERVISOR_RECORDER_H_

#include <filesystem>
#include <set>
#include <vector>

#include "client/supervisor/supervisor.h"
#include "hone/v1/layer.pb.h"

namespace hone::supervisor {

// Makes the decisions of `hone record`: chooses the launches to capture, and writes the hot
// kernels' workloads. Not thread-safe.
//
// A kernel may run only once, so its first launch is captured before it is known to be hot, as is
// the first launch at a much larger size. A hot kernel is captured again when another of its sizes
// has taken far more time.
class Recorder {
 public:
  explicit Recorder(Supervisor& supervisor) : supervisor_(supervisor) {}

  // Decides about new slots, and starts the captures that have become due.
  void Poll();
  // Writes the workloads, once the command has ended. Overwrites nothing in `out`.
  v1::RecordReport Finish(const std::filesystem::path& out);

 private:
  struct KernelUsage {
    std::vector<layer::LaunchSlot*> slots;  // Sorted by time, greatest first.
    int64_t launch_count = 0;
    int64_t time_ns = 0;
    std::string why_cold;  // Empty if the kernel is hot.
  };

  // Each kernel's usage, sorted by time, greatest first.
  std::vector<KernelUsage> Rank() const;
  // Whether the slot's captures are uncheckable, so that another size of its kernel is worth a try.
  bool NeedsOtherSize(const layer::LaunchSlot& slot) const;
  int64_t StoredBytes() const;
  absl::StatusOr<std::string> WriteWorkload(const KernelUsage& usage,
                                            const std::filesystem::path& out);

  Supervisor& supervisor_;
  // The slots that were chosen for capturing.
  std::set<const layer::LaunchSlot*> selected_;
  absl::Duration next_ranking_;
  std::vector<std::string> notices_;  // About the workloads that have been written.
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_RECORDER_H_
