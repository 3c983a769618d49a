#ifndef HONE_DAEMON_STORE_TRIAL_TALLY_H_
#define HONE_DAEMON_STORE_TRIAL_TALLY_H_

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// Has the connection count the trials that end or change their status from now on. Imported ones
// do not count, and the counts are not stored.
absl::Status StartTrialTally(Database& database);

absl::StatusOr<std::map<v1::TrialStatus, int64_t>> ReadTrialTally(Database& database);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_TRIAL_TALLY_H_
