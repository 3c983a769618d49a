#include "daemon/store/retention.h"

#include <nlohmann/json.hpp>

#include "core/base/status.h"
#include "daemon/store/query.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/rows.h"
#include "daemon/store/versions.h"
#include "daemon/store/workloads.h"

namespace hone {
namespace {

constexpr int kMostCheckTrials = 8;

void DeleteUnused(SqlConnection& db, const WorkloadUsage& usage, absl::Time now) {
  const int64_t cutoff = absl::ToUnixMicros(now - kRetention);
  for (const std::string& id : usage.workload_ids) {
    Execute(db, "UPDATE workloads SET used_us = ? WHERE id = ?", absl::ToUnixMicros(now), id);
  }
  Execute(db,
          "DELETE FROM workloads AS old WHERE used_us < ? AND (NOT named OR "
          "registration < (SELECT max(registration) FROM workloads WHERE name = old.name))",
          cutoff);
  Execute(db, "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM workload_files)");
  Execute(db, "DELETE FROM live_samples WHERE report_us < ?", cutoff);
}

// Loads all versions under `name`. Gives nothing if one cannot be read, since any trial may apply
// to that version.
absl::StatusOr<std::optional<Versions>> LoadVersions(Database& database, const WorkloadUsage& usage,
                                                     const std::string& name) {
  Versions versions = usage.built_in;
  std::erase_if(versions, [&](const auto& workload) { return workload->name != name; });
  WorkloadStore store(database);
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Workload> registered, store.Versions(name));
  for (const v1::Workload& version : registered) {
    const absl::StatusOr<std::shared_ptr<Workload>> workload = store.Read(version.id());
    if (!workload.ok()) return std::nullopt;
    DropData(**workload);
    versions.push_back(*workload);
  }
  return versions;
}

// Updates which of a study's trials are retired, and deletes those that have been for long enough.
// `in_use` is a JSON array of the keys of the strategies that are not retired.
void RetireTrials(SqlConnection& db, const std::string& key, const std::string& in_use,
                  absl::Time now) {
  const std::optional<int64_t> row = FindStudyRow(db, key);
  Execute(db,
          "UPDATE trials SET retired_us = iif(retired_us IS NULL, ?, NULL) WHERE study_id = ? AND "
          "(retired_us IS NULL) <> (strategy_key IN (SELECT value FROM json_each(?)))",
          absl::ToUnixMicros(now), row, in_use);
  const int deleted = Execute(db,
                              "DELETE FROM trials WHERE study_id = ?1 AND retired_us < ?2 AND "
                              "id NOT IN (SELECT trial_id FROM pins WHERE study_id = ?1)",
                              row, absl::ToUnixMicros(now - kRetention));
  if (deleted > 0) DeleteStudyIfEmpty(db, row);
}

// The workload's next study after the one in row `after`, which it updates.
std::optional<StoredStudy> NextStudy(SqlConnection& db, const std::string& name, int64_t& after) {
  SQLite::Statement& row =
      Query(db,
            "SELECT studies.id AS row, * FROM studies JOIN devices ON devices.id = device_id "
            "WHERE workload_name = ? AND studies.id > ? ORDER BY studies.id LIMIT 1",
            name, after);
  if (!row.executeStep()) return std::nullopt;
  after = row.getColumn("row").getInt64();
  return FromRow<StoredStudy>(row);
}

}  // namespace

absl::Status DeleteOldChecks(Database& database, const std::string& spared_key) {
  int deleted = 0;
  HONE_RETURN_IF_ERROR(database.Write([&](SqlConnection& db) {
    deleted = Execute(
        db,
        "DELETE FROM studies WHERE key <> ? AND id IN (SELECT id FROM studies"
        " WHERE id NOT IN (SELECT study_id FROM promotions UNION ALL SELECT study_id FROM pins)"
        " AND (SELECT count(*) FROM trials WHERE study_id = studies.id) <= ?"
        " ORDER BY id DESC LIMIT -1 OFFSET ?)",
        spared_key, kMostCheckTrials, kCheckedStudiesKept);
  }));
  if (deleted > 0) database.changes().NoteAll();
  return absl::OkStatus();
}

absl::Status Sweep(Database& database, const WorkloadUsage& usage, absl::Time now,
                   const std::stop_token& stop) {
  HONE_RETURN_IF_ERROR(database.Write([&](SqlConnection& db) { DeleteUnused(db, usage, now); }));
  HONE_RETURN_IF_ERROR(DeleteOldChecks(database));
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, WorkloadStore(database).Names());
  for (const std::string& name : names) {
    HONE_ASSIGN_OR_RETURN(const std::optional<Versions> versions,
                          LoadVersions(database, usage, name));
    // If the built-in workloads are missing, a name without a version may be one of theirs.
    if (!versions || (versions->empty() && usage.built_in.empty())) continue;
    HONE_RETURN_IF_ERROR(database.Write(
        [&](SqlConnection& db) { DeleteRanges(db, name, *versions, /*keep_newest=*/true); }));
    for (int64_t after = 0; !stop.stop_requested();) {
      HONE_ASSIGN_OR_RETURN(
          const std::optional<StoredStudy> study,
          database.Read([&](SqlConnection& db) { return NextStudy(db, name, after); }));
      if (!study) break;
      const std::string in_use = nlohmann::json(StrategiesInUse(*study, *versions)).dump();
      HONE_RETURN_IF_ERROR(
          database.Write([&](SqlConnection& db) { RetireTrials(db, study->key, in_use, now); }));
    }
  }
  database.changes().NoteAll();
  return absl::OkStatus();
}

}  // namespace hone
