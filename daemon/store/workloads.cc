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

absl::Status WorkloadStore::Add(const v1::Workload& workload, const Bundle& bundle) {
  return database_.Transact([&] { InsertWorkload(database_, workload, bundle); });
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
  return Transact(database_, [&] { return ResolveWorkload(database_, name_or_id); });
}

absl::StatusOr<Bundle> WorkloadStore::Load(const std::string& id) {
  return Transact(database_, [&] { return ReadBundle(database_, id); });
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
