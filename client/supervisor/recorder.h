#ifndef HONE_CLIENT_SUPERVISOR_RECORDER_H_
#define HONE_CLIENT_SUPERVISOR_RECORDER_H_

#include <filesystem>
#include <set>
#include <vector>

#include "client/supervisor/supervisor.h"
#include "hone/v1/layer.pb.h"

namespace hone::supervisor {

// `hone record`: chooses the launches to capture, and writes the hot kernels' workloads.
//
// A kernel may run only once, so its first launch is captured before anyone knows whether it is
// hot, and so is the first at a size that is much larger. A hot kernel is captured again when
// another of its sizes has taken far more time. At each size, the layer moves on to later launches
// while the data is poor.
class Recorder {
 public:
  explicit Recorder(Supervisor& supervisor) : supervisor_(supervisor) {}

  void Tend();
  // Once the command has ended. It overwrites nothing in `out`.
  v1::RecordReport Finish(const std::filesystem::path& out);

 private:
  struct KernelUsage {
    std::vector<layer::LaunchSlot*> slots;  // The most time first.
    int64_t launch_count = 0;
    int64_t time_ns = 0;
    std::string why_cold;  // Empty if it is hot.
  };

  // For each kernel, the most time first.
  std::vector<KernelUsage> Rank() const;
  // Whether its captures have had no teeth, so that another size of its kernel is worth one.
  bool NeedsOtherSize(const layer::LaunchSlot& slot) const;
  int64_t StoredBytes() const;
  absl::StatusOr<std::string> WriteWorkload(const KernelUsage& usage, const std::filesystem::path& out);

  Supervisor& supervisor_;
  std::set<const layer::LaunchSlot*> selected_;
  absl::Duration next_ranking_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_RECORDER_H_
