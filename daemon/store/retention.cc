#include "daemon/store/retention.h"

#include <nlohmann/json.hpp>

#include "daemon/status/status.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"
#include "daemon/store/workloads.h"
#include "daemon/workload/manifest.h"

namespace hone {
namespace {

constexpr int kMostCheckTrials = 8;

using Versions = std::vector<std::shared_ptr<const Workload>>;

void DeleteUnused(Database& database, const Usage& usage, absl::Time now) {
  const int64_t cutoff = absl::ToUnixMicros(now - kRetention);
  for (const std::string& id : usage.workload_ids) {
    Query(database, "UPDATE workloads SET used_us = ? WHERE id = ?", absl::ToUnixMicros(now), id)
        .exec();
  }
  Query(database,
        "DELETE FROM workloads AS old WHERE used_us < ? AND (NOT named OR "
        "registration < (SELECT max(registration) FROM workloads WHERE name = old.name))",
        cutoff)
      .exec();
  Query(database, "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM workload_files)")
      .exec();
  Query(database, "DELETE FROM live_samples WHERE report_us < ?", cutoff).exec();
  Query(database,
        "DELETE FROM studies WHERE id IN (SELECT id FROM studies"
        " WHERE id NOT IN (SELECT study_id FROM promotions UNION ALL SELECT study_id FROM pins)"
        " AND (SELECT count(*) FROM trials WHERE study_id = studies.id) <= ?"
        " ORDER BY id DESC LIMIT -1 OFFSET ?)",
        kMostCheckTrials, kCheckedStudiesKept)
      .exec();
}

// None if this Hone cannot read one of them, since that one may have a use for any trial.
absl::StatusOr<Versions> LoadVersions(Database& database, const Usage& usage,
                                      const std::string& name) {
  Versions versions = usage.built_in;
  std::erase_if(versions, [&](const auto& workload) { return workload->name != name; });
  WorkloadStore store(database);
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Workload> registered, store.Versions(name));
  for (const v1::Workload& version : registered) {
    HONE_ASSIGN_OR_RETURN(Bundle bundle, store.Load(version.id()));
    Files files(std::move(bundle));
    absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
    if (!workload.ok()) return Versions();
    versions.push_back(*std::move(workload));
  }
  return versions;
}

bool DriverWasReplaced(const v1::Device& then, const std::vector<v1::Device>& devices) {
  bool replaced = false;
  for (const v1::Device& device : devices) {
    if (device.name() != then.name() || device.platform() != then.platform()) continue;
    if (device.driver_version() == then.driver_version()) return false;
    replaced = true;
  }
  return replaced;
}

// The keys of the strategies that some version still has in this study, as a JSON array.
std::string StrategiesInUse(const StoredStudy& study, const Versions& versions) {
  std::set<std::string> keys;
  for (const std::shared_ptr<const Workload>& version : versions) {
    // Another basis may yet give the same study, as "n" and "1 * n" do.
    if (version->basis != study.basis) {
      const auto again =
          Study::Create(version, study.sizes, study.device, study.cache_mode, study.objective);
      if (!again.ok() || (*again)->key() != study.key) continue;
    }
    for (const Strategy& strategy : version->strategies) keys.insert(strategy.key);
  }
  return nlohmann::json(keys).dump();
}

void Retire(Database& database, const std::string& key, const std::string& in_use, absl::Time now) {
  const std::optional<int64_t> row = FindStudyRow(database, key);
  Query(database,
        "UPDATE trials SET retired_us = iif(retired_us IS NULL, ?, NULL) WHERE study_id = ? AND "
        "(retired_us IS NULL) <> (strategy_key IN (SELECT value FROM json_each(?)))",
        absl::ToUnixMicros(now), row, in_use)
      .exec();
  const int deleted = Query(database,
                            "DELETE FROM trials WHERE study_id = ?1 AND retired_us < ?2 AND "
                            "id NOT IN (SELECT trial_id FROM pins WHERE study_id = ?1)",
                            row, absl::ToUnixMicros(now - kRetention))
                          .exec();
  if (deleted == 0) return;
  Query(
      database,
      "DELETE FROM studies WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM trials WHERE study_id = ?1)",
      row)
      .exec();
}

// The workload's next study after the one in row `after`, which it updates.
std::optional<StoredStudy> NextStudy(Database& database, const std::string& name, int64_t& after) {
  SQLite::Statement& row =
      Query(database,
            "SELECT studies.id AS row, * FROM studies JOIN devices ON devices.id = device_id "
            "WHERE workload_name = ? AND studies.id > ? ORDER BY studies.id LIMIT 1",
            name, after);
  if (!row.executeStep()) return std::nullopt;
  after = row.getColumn("row").getInt64();
  return ReadStudy(row);
}

}  // namespace

absl::Status Sweep(Database& database, const Usage& usage, absl::Time now,
                   const std::stop_token& stop) {
  HONE_RETURN_IF_ERROR(database.Transact([&] { DeleteUnused(database, usage, now); }));
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> names, WorkloadStore(database).Names());
  for (const std::string& name : names) {
    HONE_ASSIGN_OR_RETURN(const Versions versions, LoadVersions(database, usage, name));
    // With no version to judge by, as when the built-in workloads are missing, all stays.
    for (int64_t after = 0; !versions.empty() && !stop.stop_requested();) {
      HONE_ASSIGN_OR_RETURN(const std::optional<StoredStudy> study,
                            Transact(database, [&] { return NextStudy(database, name, after); }));
      if (!study) break;
      const std::string in_use = DriverWasReplaced(study->device, usage.devices)
                                     ? "[]"
                                     : StrategiesInUse(*study, versions);
      HONE_RETURN_IF_ERROR(database.Transact([&] { Retire(database, study->key, in_use, now); }));
    }
  }
  database.changes().NoteAll();
  return absl::OkStatus();
}

}  // namespace hone
