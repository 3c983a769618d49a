#include "client/layer/datasets.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hone::layer {
namespace {

// What the looks at one slot's data may copy in all, once there have been kMostDatasets.
constexpr uint64_t kLookingBytes = 256 << 20;
// The most captures that one scalar's changes may cause. Past kLookingBytes it is one.
constexpr int kMostScalarTries = 8;

// No capture has the number 0.
std::string VariedPath(const LayerSession& session, const LaunchSlot& slot) {
  return session.LaunchPath(slot, 0) + "-varied";
}

}  // namespace

std::vector<size_t> DatasetWatch::NoteLaunch(const std::vector<ArgumentValue>& arguments) {
  std::vector<size_t> positions;
  for (auto& [position, scalar] : scalars_) {
    if (scalar.has_varied || arguments.at(position).Bytes() == scalar.captured) continue;
    scalar.has_varied = true;
    positions.push_back(position);
  }
  return positions;
}

bool DatasetWatch::IsNewValue(size_t position, const std::string& value) const {
  return !scalars_.at(position).is_in_datasets &&
         std::ranges::none_of(datasets_, [&](const LaunchRecord& dataset) {
           return dataset.arguments.at(position).value == value;
         });
}

bool DatasetWatch::HasNewScalar(const std::vector<ArgumentValue>& arguments) const {
  return capture_count_ == 0 || std::ranges::any_of(scalars_, [&](const auto& entry) {
           const auto& [position, scalar] = entry;
           const std::string value = arguments.at(position).Bytes();
           return scalar.try_count < most_tries_ && value != scalar.captured &&
                  IsNewValue(position, value);
         });
}

bool DatasetWatch::AddsScalar(const LaunchRecord& record) const {
  return datasets_.empty() || std::ranges::any_of(scalars_, [&](const auto& entry) {
           return IsNewValue(entry.first, record.arguments.at(entry.first).value);
         });
}

void DatasetWatch::NoteDataset(const LaunchRecord& record) {
  for (const LaunchRecord& other : datasets_) {
    if (!HaveSameLayout(record, other)) continue;
    for (auto& [position, scalar] : scalars_) {
      if (record.arguments.at(position).value != other.arguments.at(position).value)
        scalar.is_in_datasets = true;
    }
  }
  datasets_.push_back(record);
}

void DatasetWatch::NoteCapture(int64_t launch_count, const std::vector<ArgumentValue>& arguments,
                               const LaunchRecord& record, uint64_t size_bytes) {
  for (size_t k = 0; k < record.arguments.size(); ++k) {
    if (record.arguments[k].kind == ArgumentRecord::Kind::kScalar)
      scalars_.try_emplace(k, WatchedScalar{record.arguments[k].value});
  }
  for (auto& [position, scalar] : scalars_) {
    std::string value = arguments.at(position).Bytes();
    if (value != scalar.captured && IsNewValue(position, value)) ++scalar.try_count;
    scalar.captured = std::move(value);
  }
  most_tries_ = size_bytes * capture_count_ < kLookingBytes ? kMostScalarTries : 1;
  if (std::cmp_less(++capture_count_, kMostDatasets)) {
    next_due_ = launch_count + 1;
  } else {
    next_due_ = size_bytes * capture_count_ < kLookingBytes ? launch_count * 3 / 2 : INT64_MAX;
  }
}

void NoteVariedScalar(const LayerSession& session, const LaunchSlot& slot, size_t position) {
  AppendToFile(VariedPath(session, slot),
               {reinterpret_cast<const char*>(&position), sizeof position});
}

std::set<size_t> VariedScalars(const LayerSession& session, const LaunchSlot& slot) {
  const std::string bytes = ReadWholeFile(VariedPath(session, slot), UINT64_MAX).value_or("");
  std::set<size_t> positions;
  for (size_t at = 0; at + sizeof(size_t) <= bytes.size(); at += sizeof(size_t)) {
    size_t position = 0;
    std::memcpy(&position, &bytes[at], sizeof position);
    positions.insert(position);
  }
  return positions;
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
