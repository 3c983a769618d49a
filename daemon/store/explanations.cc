#include "daemon/store/explanations.h"

#include "core/base/durations.h"
#include "core/workload/target.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

v1::DeviceStats ReadTotals(SqlConnection& db, const v1::Device& device) {
  return First<v1::DeviceStats>(
             db, "SELECT stats FROM device_totals WHERE device_id = ? AND position = ?",
             FindDeviceRow(db, device), device.index())
      .value_or(v1::DeviceStats());
}

}  // namespace

void AddStats(v1::DeviceStats& stats, const v1::DeviceStats& more) {
  const auto add = [](google::protobuf::Duration* total, const google::protobuf::Duration& time) {
    *total = ToProto(FromProto(*total) + FromProto(time));
  };
  add(stats.mutable_total_kernel_time(), more.total_kernel_time());
  add(stats.mutable_memory_transfer_time(), more.memory_transfer_time());
  add(stats.mutable_wall_time(), more.wall_time());
  add(stats.mutable_useful_bytes_time(), more.useful_bytes_time());
  stats.set_kernel_launches(stats.kernel_launches() + more.kernel_launches());
  stats.set_useful_bytes(stats.useful_bytes() + more.useful_bytes());
}

absl::StatusOr<std::optional<v1::Explanation>> ExplanationStore::Find(int64_t trial_id) {
  return database_.Read([&](SqlConnection& db) { return ReadExplanation(db, trial_id); });
}

absl::Status ExplanationStore::Save(int64_t trial_id, const v1::Explanation& explanation) {
  return database_.Write([&](SqlConnection& db) { WriteExplanation(db, trial_id, explanation); });
}

absl::StatusOr<std::optional<v1::DevicePeaks>> ExplanationStore::Peaks(const v1::Device& device) {
  return database_.Read([&](SqlConnection& db) { return ReadPeaks(db, device); });
}

absl::Status ExplanationStore::SavePeaks(const v1::Device& device, const v1::DevicePeaks& peaks) {
  return database_.Write([&](SqlConnection& db) { WritePeaks(db, device, peaks); });
}

absl::StatusOr<v1::DeviceStats> ExplanationStore::Totals(const v1::Device& device) {
  return database_.Read([&](SqlConnection& db) { return ReadTotals(db, device); });
}

absl::Status ExplanationStore::AddToTotals(const v1::Device& device, const v1::DeviceStats& more) {
  return database_.Write([&](SqlConnection& db) {
    v1::DeviceStats totals = ReadTotals(db, device);
    AddStats(totals, more);
    Execute(db, "REPLACE INTO device_totals VALUES (?, ?, ?)", WriteDevice(db, device),
            device.index(), totals);
  });
}

std::optional<v1::Explanation> ReadExplanation(SqlConnection& db, int64_t trial_id) {
  return First<v1::Explanation>(db, "SELECT explanation FROM explanations WHERE trial_id = ?",
                                trial_id);
}

void WriteExplanation(SqlConnection& db, int64_t trial_id, const v1::Explanation& explanation) {
  Execute(db, "REPLACE INTO explanations VALUES (?, ?)", trial_id, explanation);
}

std::optional<v1::DevicePeaks> ReadPeaks(SqlConnection& db, const v1::Device& device) {
  auto peaks = First<v1::DevicePeaks>(db, "SELECT peaks FROM peaks WHERE device_id = ?",
                                      FindDeviceRow(db, device));
  // Without `wgmma`, Hopper's tensor peak is too low. Such peaks are measured again.
  const bool is_outdated = peaks && peaks->version() == 0 &&
                           device.compute_capability() == kHopperTarget.compute_capability;
  return is_outdated ? std::nullopt : peaks;
}

void WritePeaks(SqlConnection& db, const v1::Device& device, const v1::DevicePeaks& peaks) {
  Execute(db, "REPLACE INTO peaks VALUES (?, ?)", WriteDevice(db, device), peaks);
}

}  // namespace hone
