#include "daemon/store/export.h"

#include <map>
#include <set>

#include "core/base/digest.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "core/workload/device_identity.h"
#include "daemon/store/query.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/rows.h"
#include "daemon/store/workloads.h"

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
  if (stored.median_score) trial.set_median_score(*stored.median_score);
  trial.mutable_fingerprint()->Assign(stored.fingerprint.begin(), stored.fingerprint.end());
  if (stored.vote) *trial.mutable_vote() = *stored.vote;
  return trial;
}

// The records of a study, with the trials of these strategies, or of all if `strategies` is null.
std::vector<v1::ArchiveRecord> StudyRecords(SqlConnection& db, const StoredStudy& study,
                                            const std::set<std::string>* strategies) {
  std::vector<v1::ArchiveRecord> records(1);
  v1::ArchivedStudy& archived = *records[0].mutable_study() = ToArchived(study);
  archived.set_reference_failure(ReadReferenceFailure(db, study.key));
  if (auto peaks = ReadPeaks(db, study.device)) *archived.mutable_peaks() = *std::move(peaks);
  std::set<int64_t> ids;
  for (StoredTrial& stored : ReadTrials(db, study.key, Samples::kWith)) {
    if (strategies != nullptr && !strategies->contains(stored.strategy_key)) continue;
    const int64_t id = *ids.insert(stored.trial.id()).first;
    v1::ArchivedTrial& trial = *records.emplace_back().mutable_trial();
    trial = ToArchived(std::move(stored));
    if (auto explanation = ReadExplanation(db, id)) {
      *trial.mutable_explanation() = *std::move(explanation);
    }
    if (auto live = ReadLive(db, id)) *trial.mutable_live() = *std::move(live);
  }
  for (v1::ArchivedPromotion& promotion : ReadPromotions(db, study.key)) {
    if (!ids.contains(promotion.promotion().trial_id())) continue;
    *records.emplace_back().mutable_promotion() = std::move(promotion);
  }
  if (const auto pin = ReadPin(db, study.key); pin && ids.contains(*pin)) {
    records.emplace_back().set_pinned_trial_id(*pin);
  }
  return records;
}

class Exporter {
 public:
  Exporter(Database& database, ByteSink sink) : database_(database), writer_(std::move(sink)) {}

  absl::Status AddVersion(const v1::Workload& version, bool is_latest) {
    HONE_ASSIGN_OR_RETURN(const Bundle bundle, WorkloadStore(database_).Load(version.id()));
    v1::ArchiveRecord record;
    *record.mutable_workload()->mutable_workload() = version;
    record.mutable_workload()->set_manifest_path(bundle.manifest_path);
    record.mutable_workload()->set_latest(is_latest);
    HONE_RETURN_IF_ERROR(writer_.Write(record));
    std::set<std::string> digests;
    for (const auto& [path, content] : bundle.files) {
      HONE_RETURN_IF_ERROR(AddFile(path, content, *digests.insert(Digest(content)).first));
    }
    written_files_.merge(digests);
    return absl::OkStatus();
  }

  // Adds the studies and ranges under `name` that apply to one of `versions`, or all of them if
  // that is null.
  absl::Status AddStudies(const std::string& name, const Versions* versions) {
    const auto list = [&](SqlConnection& db) { return ReadStudies(db, name); };
    HONE_ASSIGN_OR_RETURN(const std::vector<StoredStudy> studies, database_.Read(list));
    for (const StoredStudy& study : studies) {
      std::set<std::string> in_use;
      if (versions != nullptr && (in_use = StrategiesInUse(study, *versions)).empty()) continue;
      const auto read = [&](SqlConnection& db) {
        return StudyRecords(db, study, versions != nullptr ? &in_use : nullptr);
      };
      HONE_ASSIGN_OR_RETURN(const std::vector<v1::ArchiveRecord> records, database_.Read(read));
      for (const v1::ArchiveRecord& record : records) HONE_RETURN_IF_ERROR(writer_.Write(record));
    }
    const auto list_ranges = [&](SqlConnection& db) { return ReadRanges(db, name); };
    HONE_ASSIGN_OR_RETURN(std::vector<v1::ArchivedRange> ranges, database_.Read(list_ranges));
    for (v1::ArchivedRange& range : ranges) {
      if (versions != nullptr &&
          std::ranges::count(*versions, range.basis(), &Workload::basis) == 0) {
        continue;
      }
      v1::ArchiveRecord record;
      *record.mutable_range() = std::move(range);
      HONE_RETURN_IF_ERROR(writer_.Write(record));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() { return writer_.Finish(); }

 private:
  absl::Status AddFile(const std::string& path, const std::string& content,
                       const std::string& digest) {
    v1::ArchiveRecord record;
    record.mutable_file()->set_path(path);
    if (written_files_.contains(digest)) {
      record.mutable_file()->set_same_as(digest);
      return writer_.Write(record);
    }
    for (size_t offset = 0; offset == 0 || offset < content.size(); offset += kFilePieceBytes) {
      record.mutable_file()->set_content(content.substr(offset, kFilePieceBytes));
      HONE_RETURN_IF_ERROR(writer_.Write(record));
    }
    return absl::OkStatus();
  }

  Database& database_;
  ArchiveWriter writer_;
  std::set<std::string> written_files_;  // The digests of the earlier versions' files.
};

}  // namespace

absl::Status ExportArchive(Database& database, const std::vector<std::string>& names,
                           ByteSink sink) {
  WorkloadStore store(database);
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> stored, store.Names());
  Exporter exporter(database, std::move(sink));
  for (const std::string& name : stored) {
    if (!names.empty() && std::ranges::count(names, name) == 0) continue;
    HONE_ASSIGN_OR_RETURN(const std::vector<v1::Workload> versions, store.Versions(name));
    HONE_ASSIGN_OR_RETURN(const std::optional<std::string> latest_id, store.Resolve(name));
    for (const v1::Workload& version : versions) {
      HONE_RETURN_IF_ERROR(exporter.AddVersion(version, version.id() == latest_id));
    }
    HONE_RETURN_IF_ERROR(exporter.AddStudies(name, nullptr));
  }
  return exporter.Finish();
}

absl::Status ExportVersions(Database& database, const Versions& versions, ByteSink sink) {
  std::map<std::string, Versions> by_name;
  for (const std::shared_ptr<const Workload>& version : versions) {
    Versions& same_name = by_name[version->name];
    if (std::ranges::count(same_name, version->id, &Workload::id) == 0)
      same_name.push_back(version);
  }
  Exporter exporter(database, std::move(sink));
  for (const auto& [name, same_name] : by_name) {
    for (const std::shared_ptr<const Workload>& version : same_name) {
      if (version->built_in) continue;
      HONE_RETURN_IF_ERROR(exporter.AddVersion(Describe(*version), version == same_name[0]));
    }
    HONE_RETURN_IF_ERROR(exporter.AddStudies(name, &same_name));
  }
  return exporter.Finish();
}

}  // namespace hone
