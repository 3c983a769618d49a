// Finds the launches that a recording keeps beside its best one, since they differ from it in their
// data or their scalars. The supervisor chooses a workload's datasets among them.

#ifndef HONE_CLIENT_LAYER_DATASETS_H_
#define HONE_CLIENT_LAYER_DATASETS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/layer/layer_session.h"
#include "client/layer/records.h"

namespace hone::layer {

inline constexpr size_t kMostDatasets = 3;

// Watches one process's launches of one slot. Not thread-safe.
class DatasetWatch {
 public:
  // Notes a launch's arguments. Returns the positions of the scalars that it is the first to vary.
  std::vector<size_t> NoteLaunch(const std::vector<ArgumentValue>& arguments);
  // Whether a scalar that the datasets do not yet vary has changed to a value that none has. Each
  // scalar is given only a few captures. Also true before the first capture.
  bool HasNewScalar(const std::vector<ArgumentValue>& arguments) const;
  // Whether this launch is worth a look at its data. The first few are, and then ever fewer.
  bool IsDue(int64_t launch_count) const { return launch_count >= next_due_; }
  // Notes that the launch was captured, or was tried and could not be.
  void NoteCapture(int64_t launch_count, const std::vector<ArgumentValue>& arguments,
                   const LaunchRecord& record, uint64_t size_bytes);
  // Whether a capture has such a value, or would be the first dataset.
  bool AddsScalar(const LaunchRecord& record) const;
  // Notes that a capture was kept as a dataset.
  void NoteDataset(const LaunchRecord& record);

 private:
  struct WatchedScalar {
    std::string captured;         // Its bytes in the last capture.
    int try_count = 0;            // The captures in which it had a new value.
    bool has_varied = false;      // Between any launches.
    bool is_in_datasets = false;  // Whether it differs between two datasets of one layout.
  };

  bool IsNewValue(size_t position, const std::string& value) const;

  int capture_count_ = 0;
  int64_t next_due_ = 0;
  int most_tries_ = 1;
  std::map<size_t, WatchedScalar> scalars_;  // By position.
  std::vector<LaunchRecord> datasets_;
};

// These pass the positions of the scalars that have varied from the layer to the supervisor.
void NoteVariedScalar(const LayerSession& session, const LaunchSlot& slot, size_t position);
std::set<size_t> VariedScalars(const LayerSession& session, const LaunchSlot& slot);

// Whether another dataset could be kept. A new scalar has room even after kMostDatasets.
bool HasRoomForDataset(const LayerSession& session, const LaunchSlot& slot, bool has_new_scalar);

// Lists a capture among the slot's datasets, unless it repeats one or there is no room. Returns
// whether it did. Only one capture of a slot at a time may call this.
bool KeepAsDataset(const LayerSession& session, LaunchSlot& slot, uint32_t number,
                   const LaunchRecord& record, uint64_t size_bytes, bool has_new_scalar);

bool IsDataset(const LaunchSlot& slot, uint32_t number);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_DATASETS_H_
