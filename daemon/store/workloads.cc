#include "daemon/store/workloads.h"

#include "daemon/status/status.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"

namespace hone {

absl::Status WorkloadStore::Register(const v1::Workload& workload, const Bundle& bundle) {
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    InsertWorkload(database_, workload, bundle);
    MakeLatest(database_, workload);
  }));
  database_.changes().Note(Changes::TopicOf(workload.name()));
  return absl::OkStatus();
}

absl::Status WorkloadStore::Forget(const std::string& name) {
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    if (Query(database_, "DELETE FROM workloads WHERE name = ?", name).exec() > 0) return;
    throw absl::NotFoundError(absl::StrCat("no workload is registered as \"", name, "\""));
  }));
  database_.changes().NoteAll();
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> WorkloadStore::Resolve(const std::string& name_or_id) {
  std::optional<std::string> id;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    SQLite::Statement& row = Query(database_,
                                   "SELECT id FROM workloads WHERE id = ?1 OR name = ?1 "
                                   "ORDER BY id = ?1 DESC, registration DESC LIMIT 1",
                                   name_or_id);
    if (row.executeStep()) id = row.getColumn(0).getString();
  }));
  return id;
}

absl::StatusOr<Bundle> WorkloadStore::Load(const std::string& id) {
  Bundle bundle;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    SQLite::Statement& row =
        Query(database_,
              "SELECT manifest_path, path, bytes FROM workloads "
              "JOIN workload_files ON workload_id = id LEFT JOIN contents USING (digest) "
              "WHERE id = ? ORDER BY path, piece",
              id);
    while (row.executeStep()) {
      bundle.manifest_path = row.getColumn(0).getString();
      bundle.files[row.getColumn(1).getString()] += row.getColumn(2).getString();
    }
  }));
  return bundle;
}

absl::StatusOr<std::vector<v1::Workload>> WorkloadStore::List(const std::string& after, int limit) {
  std::vector<v1::Workload> workloads;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    // Beside max(), SQLite takes a bare column from the row that holds the maximum.
    SQLite::Statement& row = Query(database_,
                                   "SELECT summary, max(registration) FROM workloads "
                                   "WHERE name > ? GROUP BY name ORDER BY name LIMIT ?",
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
