#include "daemon/store/trial_tally.h"

#include "daemon/store/query.h"

namespace hone {

absl::Status StartTrialTally(Database& database) {
  return database.Transact([&] {
    Query(database, "CREATE TEMP TABLE tally (status INTEGER PRIMARY KEY, count INTEGER)").exec();
    Query(database, R"(
      CREATE TEMP TRIGGER count_trials AFTER UPDATE OF status ON main.trials
      WHEN new.status NOT NULL AND new.status IS NOT old.status BEGIN
        INSERT INTO tally VALUES (new.status, 1) ON CONFLICT DO UPDATE SET count = count + 1;
      END)")
        .exec();
  });
}

absl::StatusOr<std::map<v1::TrialStatus, int64_t>> ReadTrialTally(Database& database) {
  return Transact(database, [&] {
    std::map<v1::TrialStatus, int64_t> counts;
    for (auto& rows = Query(database, "SELECT status, count FROM tally"); rows.executeStep();) {
      counts[static_cast<v1::TrialStatus>(rows.getColumn(0).getInt())] =
          rows.getColumn(1).getInt64();
    }
    return counts;
  });
}

}  // namespace hone
