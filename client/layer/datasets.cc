#include "client/layer/datasets.h"

#include <algorithm>
#include <utility>

namespace hone::layer {
namespace {

// What the looks at one slot's data may copy in all, once there have been kMostDatasets.
constexpr uint64_t kLookingBytes = 256 << 20;

}  // namespace

bool DatasetWatch::HasNewScalar(const std::vector<ArgumentValue>& arguments) const {
  return capture_count_ == 0 || std::ranges::any_of(steady_, [&](const auto& scalar) {
           return arguments.at(scalar.first) != scalar.second;
         });
}

void DatasetWatch::NoteCapture(int64_t launch_count, const std::vector<ArgumentValue>& arguments,
                               const LaunchRecord& record, uint64_t size_bytes) {
  for (size_t k = 0; k < record.arguments.size() && capture_count_ == 0; ++k) {
    if (record.arguments[k].kind == ArgumentRecord::Kind::kScalar) steady_[k] = arguments.at(k);
  }
  std::erase_if(steady_,
                [&](const auto& scalar) { return arguments.at(scalar.first) != scalar.second; });
  if (std::cmp_less(++capture_count_, kMostDatasets)) {
    next_due_ = launch_count + 1;
  } else {
    next_due_ = size_bytes * capture_count_ < kLookingBytes ? launch_count * 3 / 2 : INT64_MAX;
  }
}

bool HasRoomForDataset(const LayerSession& session, const LaunchSlot& slot, bool has_new_scalar) {
  const SharedState& shared = session.shared();
  const size_t room = has_new_scalar ? slot.datasets.size() : kMostDatasets;
  return slot.datasets.at(room - 1) == 0 &&
         shared.dataset_bytes + slot.best_capture_bytes <= shared.capture_limit_bytes;
}

bool KeepAsDataset(const LayerSession& session, LaunchSlot& slot, uint32_t number,
                   const LaunchRecord& record, uint64_t size_bytes, bool has_new_scalar) {
  if (!HasRoomForDataset(session, slot, has_new_scalar)) return false;
  for (std::atomic<uint32_t>& kept : slot.datasets) {
    if (kept == 0) {
      if (slot.datasets[0] != 0) session.shared().dataset_bytes += static_cast<int64_t>(size_bytes);
      kept = number;
      return true;
    }
    const auto other = ReadRecord<LaunchRecord>(session.LaunchPath(slot, kept));
    if (other && other->contents_hash == record.contents_hash) return false;
  }
  return false;
}

bool IsDataset(const LaunchSlot& slot, uint32_t number) {
  return std::ranges::any_of(slot.datasets, [&](const auto& kept) { return kept == number; });
}

}  // namespace hone::layer
