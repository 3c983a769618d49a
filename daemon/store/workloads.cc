#include "daemon/store/workloads.h"

#include "daemon/status/status.h"
#include "daemon/store/query.h"
#include "daemon/workload/digest.h"

namespace hone {

void WorkloadStore::SaveContent(const std::string& digest, const std::string& content) {
  constexpr size_t kPieceBytes = 8 << 20;
  if (Query(database_, "SELECT 1 FROM contents WHERE digest = ?", digest).executeStep()) return;
  for (int64_t piece = 0; piece * kPieceBytes < content.size(); ++piece) {
    Query(database_, "INSERT INTO contents VALUES (?, ?, ?)", digest, piece,
          Blob{absl::string_view(content).substr(piece * kPieceBytes, kPieceBytes)})
        .exec();
  }
}

absl::Status WorkloadStore::Register(const v1::Workload& workload, const Bundle& bundle) {
  return database_.Transact([&] {
    const bool known =
        Query(database_, "SELECT 1 FROM workloads WHERE id = ?", workload.id()).executeStep();
    Query(database_,
          "INSERT INTO workloads VALUES (?1, ?2, ?3, ?4,"
          "  (SELECT ifnull(max(registration), 0) + 1 FROM workloads WHERE name = ?2))"
          "ON CONFLICT (id) DO UPDATE SET registration = excluded.registration",
          workload.id(), workload.name(), bundle.manifest_path, Blob{workload.SerializeAsString()})
        .exec();
    if (known) return;
    for (const auto& [path, content] : bundle.files) {
      const std::string digest = Digest(content);
      SaveContent(digest, content);
      Query(database_, "INSERT INTO workload_files VALUES (?, ?, ?)", workload.id(), path, digest)
          .exec();
    }
  });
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

}  // namespace hone
