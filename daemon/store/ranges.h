#ifndef HONE_DAEMON_STORE_RANGES_H_
#define HONE_DAEMON_STORE_RANGES_H_

#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/range/served_portfolio.h"
#include "daemon/store/database.h"
#include "hone/v1/archive.pb.h"

namespace hone {

// Fails with INVALID_ARGUMENT unless the timings are within their limits and safe to load.
absl::Status CheckTimings(const v1::RangeTimings& timings);

// Stores portfolios, and the timings that train them, apart from all trials.
//
// A study stands for its range: all the studies that differ from it only in their sizes. Each
// version of the workload has its own. Until it does, reading gives that of the version which was
// tuned last. Safe from any thread.
class RangeStore {
 public:
  explicit RangeStore(Database& database) : database_(database) {}

  // The result must not outlive the study's workload.
  absl::StatusOr<std::optional<ServedPortfolio>> Portfolio(const Study& study);
  // Empty if there are none.
  absl::StatusOr<v1::RangeTimings> Timings(const Study& study);
  // The ranges under this workload name, the oldest first.
  absl::StatusOr<std::vector<v1::ArchivedRange>> All(const std::string& workload_name);

  // Stores the timings and, unless it is null, a new portfolio. A member that has failed at any
  // sizes on the device is marked so, and loses its trust.
  absl::Status Save(const Study& study, const v1::RangeTimings& timings,
                    const v1::Portfolio* portfolio = nullptr);
  // Adds or replaces a variant of a member of this version's portfolio, if it is there and has
  // room.
  absl::Status SaveVariant(const Study& study, const v1::Member& member,
                           const v1::VerifiedVariant& variant);

 private:
  Database& database_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RANGES_H_
