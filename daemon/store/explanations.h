#ifndef HONE_DAEMON_STORE_EXPLANATIONS_H_
#define HONE_DAEMON_STORE_EXPLANATIONS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/explanation.pb.h"

namespace hone {

// Stores what has been measured of devices and trials, apart from samples. Safe from any thread.
class ExplanationStore {
 public:
  explicit ExplanationStore(Database& database) : database_(database) {}

  absl::StatusOr<std::optional<v1::Explanation>> Find(int64_t trial_id);
  absl::Status Save(int64_t trial_id, const v1::Explanation& explanation);

  // Peaks are shared by all devices of one model under one driver.
  absl::StatusOr<std::optional<v1::DevicePeaks>> Peaks(const v1::Device& device);
  absl::Status SavePeaks(const v1::Device& device, const v1::DevicePeaks& peaks);

  // Totals belong to one device under one driver. Their percentages are not set.
  absl::StatusOr<v1::DeviceStats> Totals(const v1::Device& device);
  absl::Status AddToTotals(const v1::Device& device, const v1::DeviceStats& more);

 private:
  Database& database_;
};

// Adds the totals, and leaves the percentages as they are.
void AddStats(v1::DeviceStats& stats, const v1::DeviceStats& more);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_EXPLANATIONS_H_
