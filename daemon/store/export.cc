#include "daemon/store/export.h"

#include "daemon/status/status.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"
#include "daemon/store/workloads.h"
#include "daemon/workload/device_identity.h"
#include "daemon/workload/durations.h"

namespace hone {
namespace {

constexpr size_t kFilePieceBytes = 1 << 20;

v1::ArchivedStudy ToArchived(const StoredStudy& stored) {
  v1::ArchivedStudy study;
  study.set_id(SharedKey(stored.key, stored.device));
  study.set_workload_name(stored.workload_name);
  study.set_basis(stored.basis);
  study.mutable_sizes()->insert(stored.sizes.begin(), stored.sizes.end());
  *study.mutable_device() = stored.device;
  study.set_cache_mode(stored.cache_mode);
  study.set_objective(stored.objective);
  return study;
}

v1::ArchivedTrial ToArchived(StoredTrial stored) {
  v1::ArchivedTrial trial;
  *trial.mutable_trial() = std::move(stored.trial);
  trial.set_strategy_key(stored.strategy_key);
  *trial.mutable_timeout() = ToProto(stored.timeout);
  if (stored.median) *trial.mutable_median_time() = ToProto(*stored.median);
  trial.mutable_fingerprint()->Assign(stored.fingerprint.begin(), stored.fingerprint.end());
  if (stored.vote) *trial.mutable_vote() = *stored.vote;
  return trial;
}

std::vector<v1::ArchiveRecord> StudyRecords(Database& database, const std::string& key) {
  std::vector<v1::ArchiveRecord> records;
  SQLite::Statement& row = Query(
      database, "SELECT * FROM studies JOIN devices ON devices.id = device_id WHERE key = ?", key);
  if (!row.executeStep()) return records;
  *records.emplace_back().mutable_study() = ToArchived(ReadStudy(row));
  records[0].mutable_study()->set_reference_failure(ReadReferenceFailure(database, key));
  if (auto peaks = ReadPeaks(database, records[0].study().device()))
    *records[0].mutable_study()->mutable_peaks() = *std::move(peaks);
  for (StoredTrial& stored : ReadTrials(database, key, Samples::kWith)) {
    v1::ArchivedTrial& trial = *records.emplace_back().mutable_trial();
    trial = ToArchived(std::move(stored));
    if (auto explanation = ReadExplanation(database, trial.trial().id())) {
      *trial.mutable_explanation() = *std::move(explanation);
    }
    if (auto live = ReadLive(database, trial.trial().id()))
      *trial.mutable_live() = *std::move(live);
  }
  for (v1::ArchivedPromotion& promotion : ReadPromotions(database, key)) {
    *records.emplace_back().mutable_promotion() = std::move(promotion);
  }
  if (const auto pin = ReadPin(database, key)) records.emplace_back().set_pinned_trial_id(*pin);
  return records;
}

absl::Status ExportVersions(Database& database, const std::string& name, ArchiveWriter& writer) {
  WorkloadStore store(database);
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Workload> versions, store.Versions(name));
  HONE_ASSIGN_OR_RETURN(const std::optional<std::string> meant, store.Resolve(name));
  for (const v1::Workload& version : versions) {
    HONE_ASSIGN_OR_RETURN(const Bundle bundle, store.Load(version.id()));
    v1::ArchiveRecord record;
    *record.mutable_workload()->mutable_workload() = version;
    record.mutable_workload()->set_manifest_path(bundle.manifest_path);
    record.mutable_workload()->set_latest(version.id() == meant);
    HONE_RETURN_IF_ERROR(writer.Write(record));
    for (const auto& [path, content] : bundle.files) {
      record.mutable_file()->set_path(path);
      for (size_t offset = 0; offset == 0 || offset < content.size(); offset += kFilePieceBytes) {
        record.mutable_file()->set_content(content.substr(offset, kFilePieceBytes));
        HONE_RETURN_IF_ERROR(writer.Write(record));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status ExportStudies(Database& database, const std::string& name, ArchiveWriter& writer) {
  const auto list = [&] {
    return Texts(
        Query(database, "SELECT key FROM studies WHERE workload_name = ? ORDER BY id", name));
  };
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> keys, Transact(database, list));
  for (const std::string& key : keys) {
    HONE_ASSIGN_OR_RETURN(const std::vector<v1::ArchiveRecord> records,
                          Transact(database, [&] { return StudyRecords(database, key); }));
    for (const v1::ArchiveRecord& record : records) HONE_RETURN_IF_ERROR(writer.Write(record));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ExportArchive(Database& database, const std::vector<std::string>& names,
                           ByteSink sink) {
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> stored, WorkloadStore(database).Names());
  ArchiveWriter writer(std::move(sink));
  for (const std::string& name : stored) {
    if (!names.empty() && std::ranges::count(names, name) == 0) continue;
    HONE_RETURN_IF_ERROR(ExportVersions(database, name, writer));
    HONE_RETURN_IF_ERROR(ExportStudies(database, name, writer));
  }
  return writer.Finish();
}

}  // namespace hone
