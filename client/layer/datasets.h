// Finds the launches that a recording keeps beside its best one, since they differ from it in their
// data or their scalars. The supervisor chooses a workload's datasets among them.

#ifndef HONE_CLIENT_LAYER_DATASETS_H_
#define HONE_CLIENT_LAYER_DATASETS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "client/layer/layer_session.h"
#include "client/layer/records.h"

namespace hone::layer {

inline constexpr size_t kMostDatasets = 3;

// Watches one process's launches of one slot. Not thread-safe.
class DatasetWatch {
 public:
  // Whether a scalar differs from the first capture's for the first time. Also true before that.
  bool HasNewScalar(const std::vector<ArgumentValue>& arguments) const;
  // Whether this launch is worth a look at its data. The first few are, and then ever fewer.
  bool IsDue(int64_t launch_count) const { return launch_count >= next_due_; }
  // Notes that the launch was captured, or was tried and could not be.
  void NoteCapture(int64_t launch_count, const std::vector<ArgumentValue>& arguments,
                   const LaunchRecord& record, uint64_t size_bytes);

 private:
  int capture_count_ = 0;
  int64_t next_due_ = 0;
  std::map<size_t, ArgumentValue> steady_;  // The scalars that have not changed, by position.
};

// Whether another dataset could be kept. A new scalar has room even after kMostDatasets.
bool HasRoomForDataset(const LayerSession& session, const LaunchSlot& slot, bool has_new_scalar);

// Lists a capture among the slot's datasets, unless it repeats one or there is no room. Returns
// whether it did. Only one capture of a slot at a time may call this.
bool KeepAsDataset(const LayerSession& session, LaunchSlot& slot, uint32_t number,
                   const LaunchRecord& record, uint64_t size_bytes, bool has_new_scalar);

bool IsDataset(const LaunchSlot& slot, uint32_t number);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_DATASETS_H_
