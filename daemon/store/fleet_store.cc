#include "daemon/store/fleet_store.h"

#include <utility>

#include "core/base/status.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

// Stored rows are recognized by these words, so the words must not change.
constexpr const char* kRemoteFailureDetail =
    "on another node of the fleet, which has the detail; `hone tune --retry-failed` runs it here";

// Reads a row of "studies JOIN devices" that also has a trial_id.
UnsentReport ReadUnsent(SqlConnection& db, SQLite::Statement& row) {
  StoredStudy study = FromRow<StoredStudy>(row);
  StoredTrial trial =
      ReadFinishedTrial(db, study.key, row.getColumn("trial_id").getInt64(), Samples::kWithout)
          .value();
  return {std::move(study), std::move(trial)};
}

}  // namespace

bool IsRemoteFailure(const StoredTrial& stored) {
  return stored.trial.detail() == kRemoteFailureDetail;
}

absl::Status FleetStore::SetStream(const std::string& stream) {
  return database_.Write([&](SqlConnection& db) {
    const std::vector<std::string> known = All<std::string>(db, "SELECT stream FROM fleet");
    if (known == std::vector{stream}) return;
    if (!known.empty()) {
      Execute(db, "UPDATE trials SET fleet_status = NULL");
      Execute(db, "UPDATE promotions SET sent = 0");
      Execute(db, "DELETE FROM fleet");
    }
    Execute(db, "INSERT INTO fleet VALUES (?)", stream);
  });
}

absl::StatusOr<std::vector<UnsentReport>> FleetStore::ListUnsent(int limit) {
  return database_.Read([&](SqlConnection& db) {
    std::vector<UnsentReport> unsent;
    SQLite::Statement& trial = Query(
        db,
        "SELECT trials.id AS trial_id, studies.*, device FROM trials "
        "CROSS JOIN studies ON studies.id = study_id CROSS JOIN devices ON devices.id = device_id "
        "WHERE status NOT NULL AND status IS NOT fleet_status ORDER BY trials.id LIMIT ?",
        limit);
    while (trial.executeStep()) unsent.push_back(ReadUnsent(db, trial));
    SQLite::Statement& row = Query(
        db,
        "SELECT promotions.id AS row, * FROM promotions "
        "CROSS JOIN studies ON studies.id = study_id CROSS JOIN devices ON devices.id = device_id "
        "WHERE NOT sent ORDER BY promotions.id LIMIT ?",
        limit - static_cast<int>(unsent.size()));
    while (row.executeStep()) {
      const auto promotion = ParseColumn<v1::Promotion>(row.getColumn("promotion"));
      unsent.emplace_back(ReadUnsent(db, row)).promotion = {
          row.getColumn("row").getInt64(), row.getColumn("position").getInt64(),
          promotion.workload_id(), static_cast<Grounds>(row.getColumn("grounds").getInt())};
    }
    return unsent;
  });
}

absl::StatusOr<int64_t> FleetStore::CountUnsent() {
  return database_.Read([&](SqlConnection& db) {
    return OneInteger(Query(
        db,
        "SELECT (SELECT count(*) FROM trials WHERE status NOT NULL AND status IS NOT fleet_status)"
        " + (SELECT count(*) FROM promotions WHERE NOT sent)"));
  });
}

absl::Status FleetStore::MarkSent(const std::vector<UnsentReport>& sent) {
  return database_.Write([&](SqlConnection& db) {
    for (const auto& [study, stored, promotion] : sent) {
      if (promotion) {
        Execute(db, "UPDATE promotions SET sent = 1 WHERE id = ?", promotion->row);
      } else {
        Execute(db, "UPDATE trials SET fleet_status = ? WHERE id = ?", stored.trial.status(),
                stored.trial.id());
      }
    }
  });
}

absl::Status FleetStore::AddFailures(const Study& study, std::vector<StoredTrial> failures) {
  if (failures.empty()) return absl::OkStatus();
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    const int64_t row = WriteStudy(db, StoredStudy::Of(study));
    for (StoredTrial& failure : failures) {
      if (FindTrialRow(db, row, failure.strategy_key, failure.params())) continue;
      failure.trial.set_detail(kRemoteFailureDetail);
      failure.fleet_status = failure.trial.status();
      failure.trial.set_id(InsertTrial(db, row, failure));
      WriteTrial(db, failure);
    }
  }));
  database_.changes().Note(Changes::TopicOf(study.key()));
  return absl::OkStatus();
}

absl::Status FleetStore::RemoveFailures(
    const Study& study, const std::function<bool(const StoredTrial&)>& is_retracted) {
  int removed = 0;
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    for (const StoredTrial& stored : ReadTrials(db, study.key(), Samples::kWithout)) {
      if (!IsRemoteFailure(stored) || !is_retracted(stored)) continue;
      removed += Execute(db, "DELETE FROM trials WHERE id = ?", stored.trial.id());
    }
  }));
  if (removed > 0) database_.changes().Note(Changes::TopicOf(study.key()));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<StoredStudy>> FleetStore::FindStudy(const std::string& study_key) {
  return database_.Read([&](SqlConnection& db) {
    return First<StoredStudy>(
        db, "SELECT * FROM studies JOIN devices ON devices.id = device_id WHERE key = ?",
        study_key);
  });
}

absl::StatusOr<std::optional<StoredTrial>> FleetStore::FindTrial(const std::string& study_key,
                                                                 const std::string& strategy_key,
                                                                 const Params& params) {
  return database_.Read([&](SqlConnection& db) {
    const std::optional<int64_t> study = FindStudyRow(db, study_key);
    const auto id = study ? FindTrialRow(db, *study, strategy_key, params) : std::nullopt;
    return id ? ReadFinishedTrial(db, study_key, *id, Samples::kWith) : std::nullopt;
  });
}

}  // namespace hone
