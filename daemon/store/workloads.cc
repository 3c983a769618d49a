#include "daemon/store/workloads.h"

#include <nlohmann/json.hpp>

#include "core/base/status.h"
#include "core/workload/manifest.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"
#include "daemon/store/versions.h"

namespace hone {
namespace {

// Gives the number of trials that it deleted.
int DeleteResults(Database& database, const std::string& name, const Versions& kept) {
  std::vector<StoredStudy> studies;
  SQLite::Statement& row = Query(
      database,
      "SELECT * FROM studies JOIN devices ON devices.id = device_id WHERE workload_name = ?", name);
  while (row.executeStep()) studies.push_back(ReadStudy(row));
  int deleted = 0;
  for (const StoredStudy& study : studies) {
    const std::optional<int64_t> id = FindStudyRow(database, study.key);
    const std::string in_use = nlohmann::json(StrategiesInUse(study, kept)).dump();
    Query(database,
          "DELETE FROM pins WHERE study_id = ? AND (SELECT strategy_key FROM trials WHERE id = "
          "trial_id) NOT IN (SELECT value FROM json_each(?))",
          id, in_use)
        .exec();
    deleted += Query(database,
                     "DELETE FROM trials WHERE study_id = ? AND strategy_key NOT IN (SELECT value "
                     "FROM json_each(?))",
                     id, in_use)
                   .exec();
    Query(database,
          "DELETE FROM studies WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM trials WHERE study_id = "
          "?1)",
          id)
        .exec();
  }
  return deleted;
}

// A job's error may quote the source or the data.
void DeleteEndedJobs(Database& database, const std::string& name) {
  std::vector<int64_t> ids;
  for (auto& row = Query(database, "SELECT job FROM jobs WHERE end_us NOT NULL");
       row.executeStep();) {
    v1::Job job;
    ParseColumn(row.getColumn(0), job);
    if (job.workload_name() == name) ids.push_back(job.id());
  }
  for (const int64_t id : ids) Query(database, "DELETE FROM jobs WHERE id = ?", id).exec();
}

void DeleteDamagedContents(Database& database, const std::string& workload_id) {
  for (const std::string& digest : Texts(Query(
           database, "SELECT digest FROM workload_files WHERE workload_id = ?", workload_id))) {
    if (ReadContent(database, digest)) continue;
    Query(database, "DELETE FROM contents WHERE digest = ?", digest).exec();
  }
}

}  // namespace

absl::Status WorkloadStore::Register(const v1::Workload& workload, const Bundle& bundle) {
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    InsertWorkload(database_, workload, bundle);
    MakeLatest(database_, workload);
  }));
  database_.changes().Note(Changes::TopicOf(workload.name()));
  return absl::OkStatus();
}

absl::Status WorkloadStore::Add(const v1::Workload& workload, const Bundle& bundle) {
  return database_.Transact([&] { InsertWorkload(database_, workload, bundle); });
}

absl::Status WorkloadStore::Forget(const std::string& name,
                                   const std::shared_ptr<const Workload>& built_in,
                                   bool unless_pinned) {
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    if (unless_pinned &&
        Query(database_, "SELECT 1 FROM pins JOIN studies ON id = study_id WHERE workload_name = ?",
              name)
            .executeStep()) {
      throw absl::FailedPreconditionError(name + " has a pin");
    }
    int deleted = Query(database_, "DELETE FROM workloads WHERE name = ?", name).exec();
    if (deleted > 0 || built_in == nullptr) {
      deleted +=
          DeleteResults(database_, name, hone::Versions(built_in == nullptr ? 0 : 1, built_in));
    }
    if (deleted == 0) {
      throw absl::NotFoundError(
          absl::StrCat("no workload is registered as \"", name, "\"",
                       built_in != nullptr ? "; a built-in one cannot be forgotten" : ""));
    }
    DeleteEndedJobs(database_, name);
    Query(database_, "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM workload_files)")
        .exec();
  }));
  database_.changes().NoteAll();
  return database_.EmptyLog();
}

absl::StatusOr<std::optional<std::string>> WorkloadStore::Resolve(const std::string& name_or_id) {
  return Transact(database_, [&] { return ResolveWorkload(database_, name_or_id); });
}

absl::StatusOr<Bundle> WorkloadStore::Load(const std::string& id) {
  absl::StatusOr<Bundle> bundle = Transact(database_, [&] { return ReadBundle(database_, id); });
  if (absl::IsDataLoss(bundle.status())) {
    database_.Transact([&] { DeleteDamagedContents(database_, id); }).IgnoreError();
  }
  return bundle;
}

absl::StatusOr<std::shared_ptr<Workload>> WorkloadStore::Read(const std::string& id) {
  HONE_ASSIGN_OR_RETURN(Bundle bundle, Load(id));
  Files files(std::move(bundle));
  return ReadManifest(files);
}

absl::StatusOr<std::vector<v1::Workload>> WorkloadStore::List(const std::string& after, int limit) {
  std::vector<v1::Workload> workloads;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    // Beside max(), SQLite takes a bare column from the row that holds the maximum.
    SQLite::Statement& row = Query(database_,
                                   "SELECT summary, max(registration) FROM workloads "
                                   "WHERE name > ? AND named GROUP BY name ORDER BY name LIMIT ?",
                                   after, limit);
    while (row.executeStep()) ParseColumn(row.getColumn(0), workloads.emplace_back());
  }));
  return workloads;
}

absl::StatusOr<std::vector<v1::Workload>> WorkloadStore::Versions(const std::string& name) {
  return Transact(database_, [&] {
    std::vector<v1::Workload> versions;
    SQLite::Statement& row = Query(
        database_, "SELECT summary FROM workloads WHERE name = ? ORDER BY registration DESC", name);
    while (row.executeStep()) ParseColumn(row.getColumn(0), versions.emplace_back());
    return versions;
  });
}

absl::StatusOr<std::vector<std::string>> WorkloadStore::Names() {
  return Transact(database_, [&] {
    return Texts(
        Query(database_,
              "SELECT name FROM workloads UNION SELECT workload_name FROM studies ORDER BY 1"));
  });
}

}  // namespace hone
