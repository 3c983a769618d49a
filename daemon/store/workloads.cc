#include "daemon/store/workloads.h"

#include <nlohmann/json.hpp>

#include "core/base/status.h"
#include "core/workload/manifest/manifest.h"
#include "daemon/store/query.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/rows.h"
#include "daemon/store/versions.h"

namespace hone {
namespace {

// Deletes the results under `name` that apply to none of `kept`. Gives the number of trials
// deleted.
int DeleteResults(SqlConnection& db, const std::string& name, const Versions& kept) {
  DeleteRanges(db, name, kept, /*keep_newest=*/false);
  int deleted = 0;
  for (const StoredStudy& study : ReadStudies(db, name)) {
    const std::optional<int64_t> id = FindStudyRow(db, study.key);
    const std::string in_use = nlohmann::json(StrategiesInUse(study, kept)).dump();
    Execute(db,
            "DELETE FROM pins WHERE study_id = ? AND (SELECT strategy_key FROM trials WHERE id = "
            "trial_id) NOT IN (SELECT value FROM json_each(?))",
            id, in_use);
    deleted +=
        Execute(db,
                "DELETE FROM trials WHERE study_id = ? AND strategy_key NOT IN (SELECT value "
                "FROM json_each(?))",
                id, in_use);
    DeleteStudyIfEmpty(db, id);
  }
  return deleted;
}

// Ended jobs go too, since a job's error may quote the source or the data.
void DeleteEndedJobs(SqlConnection& db, const std::string& name) {
  for (const v1::Job& job : All<v1::Job>(db, "SELECT job FROM jobs WHERE end_us NOT NULL")) {
    if (job.workload_name() == name) Execute(db, "DELETE FROM jobs WHERE id = ?", job.id());
  }
}

void DeleteDamagedContents(SqlConnection& db, const std::string& workload_id) {
  for (const std::string& digest : All<std::string>(
           db, "SELECT digest FROM workload_files WHERE workload_id = ?", workload_id)) {
    if (ReadContent(db, digest)) continue;
    Execute(db, "DELETE FROM contents WHERE digest = ?", digest);
  }
}

}  // namespace

absl::Status WorkloadStore::Register(const v1::Workload& workload, const Bundle& bundle) {
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    InsertWorkload(db, workload, bundle);
    MakeLatest(db, workload);
  }));
  database_.changes().Note(Changes::TopicOf(workload.name()));
  return absl::OkStatus();
}

absl::Status WorkloadStore::Add(const v1::Workload& workload, const Bundle& bundle) {
  return database_.Write([&](SqlConnection& db) { InsertWorkload(db, workload, bundle); });
}

absl::Status WorkloadStore::Forget(const std::string& name,
                                   const std::shared_ptr<const Workload>& built_in,
                                   bool unless_pinned) {
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    if (unless_pinned &&
        Exists(db, "SELECT 1 FROM pins JOIN studies ON id = study_id WHERE workload_name = ?",
               name)) {
      throw absl::FailedPreconditionError(name + " has a pin");
    }
    int deleted = Execute(db, "DELETE FROM workloads WHERE name = ?", name);
    if (deleted > 0 || built_in == nullptr) {
      deleted += DeleteResults(db, name, hone::Versions(built_in == nullptr ? 0 : 1, built_in));
    }
    if (deleted == 0) {
      throw absl::NotFoundError(
          absl::StrCat("no workload is registered as \"", name, "\"",
                       built_in != nullptr ? "; a built-in one cannot be forgotten" : ""));
    }
    DeleteEndedJobs(db, name);
    Execute(db, "DELETE FROM contents WHERE digest NOT IN (SELECT digest FROM workload_files)");
  }));
  database_.changes().NoteAll();
  return database_.EmptyLog();
}

absl::StatusOr<std::optional<std::string>> WorkloadStore::Resolve(const std::string& name_or_id) {
  return database_.Read([&](SqlConnection& db) { return ResolveWorkload(db, name_or_id); });
}

absl::StatusOr<Bundle> WorkloadStore::Load(const std::string& id) {
  absl::StatusOr<Bundle> bundle =
      database_.Read([&](SqlConnection& db) { return ReadBundle(db, id); });
  if (absl::IsDataLoss(bundle.status())) {
    database_.Write([&](SqlConnection& db) { DeleteDamagedContents(db, id); }).IgnoreError();
  }
  return bundle;
}

absl::StatusOr<std::shared_ptr<Workload>> WorkloadStore::Read(const std::string& id) {
  HONE_ASSIGN_OR_RETURN(Bundle bundle, Load(id));
  Files files(std::move(bundle));
  return ReadManifest(files);
}

absl::StatusOr<std::vector<v1::Workload>> WorkloadStore::List(const std::string& after, int limit) {
  return database_.Read([&](SqlConnection& db) {
    // Beside max(), SQLite takes a bare column from the row that holds the maximum.
    return All<v1::Workload>(db,
                             "SELECT summary, max(registration) FROM workloads "
                             "WHERE name > ? AND named GROUP BY name ORDER BY name LIMIT ?",
                             after, limit);
  });
}

absl::StatusOr<std::vector<v1::Workload>> WorkloadStore::Versions(const std::string& name) {
  return database_.Read([&](SqlConnection& db) {
    return All<v1::Workload>(
        db, "SELECT summary FROM workloads WHERE name = ? ORDER BY registration DESC", name);
  });
}

absl::StatusOr<std::vector<std::string>> WorkloadStore::Names() {
  return database_.Read([&](SqlConnection& db) {
    return All<std::string>(db,
                            "SELECT name FROM workloads UNION SELECT workload_name FROM studies "
                            "UNION SELECT workload_name FROM ranges ORDER BY 1");
  });
}

}  // namespace hone
