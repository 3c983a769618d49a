#include "daemon/service/archived_version.h"

#include <map>

#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"

namespace hone {
namespace {

class VersionReader {
 public:
  explicit VersionReader(Catalog& catalog) : catalog_(catalog) {}

  absl::Status Add(v1::ArchiveRecord& record) {
    if (record.has_file()) return AddFile(record.file());
    HONE_RETURN_IF_ERROR(EndWorkload());
    if (record.has_workload()) {
      workload_ = record.workload();
      bundle_ = {.manifest_path = workload_->manifest_path()};
    } else if (record.has_study()) {
      study_ = record.study();
      trials_.clear();
      is_pinned_ = false;
    } else if (record.has_trial()) {
      record.mutable_trial()->mutable_trial()->clear_samples();
      trials_[record.trial().trial().id()] = record.trial().trial();
    } else if (record.has_promotion() && !is_pinned_) {
      SetAnswer(record.promotion().promotion().trial_id());
    } else if (record.has_pinned_trial_id()) {
      SetAnswer(record.pinned_trial_id());
      is_pinned_ = true;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Version> Finish() {
    HONE_RETURN_IF_ERROR(EndWorkload());
    for (const auto& [key, answer] : answers_) *version_.add_answers() = answer;
    return std::move(version_);
  }

 private:
  absl::Status AddFile(const v1::ArchivedFile& file) {
    const auto repeated = by_digest_.find(file.same_as());
    if (!workload_ || (!file.same_as().empty() && repeated == by_digest_.end()))
      return DamagedArchive("a file is out of place");
    const std::string& content = file.same_as().empty() ? file.content() : repeated->second;
    bundle_.files[file.path()] += content;
    total_bytes_ += std::ssize(content);
    return CheckBundleSize(bundle_.files.size(), total_bytes_);
  }

  absl::Status EndWorkload() {
    if (!workload_) return absl::OkStatus();
    for (const auto& [path, content] : bundle_.files)
      by_digest_.try_emplace(Digest(content), content);
    if (!std::exchange(workload_, std::nullopt)->latest()) return absl::OkStatus();
    HONE_ASSIGN_OR_RETURN(const v1::Workload registered,
                          catalog_.Register(std::move(bundle_), /*keep_name=*/true));
    version_.add_workloads(registered.id());
    return absl::OkStatus();
  }

  void SetAnswer(int64_t trial_id) {
    const v1::Trial& trial = trials_[trial_id];
    if (trial.status() != v1::TRIAL_STATUS_OK) return;
    v1::ArchivedAnswer& answer = answers_[study_.id()];
    answer.set_study_id(study_.id());
    answer.set_strategy(trial.strategy());
    *answer.mutable_params() = trial.params();
  }

  Catalog& catalog_;
  v1::Version version_;
  std::optional<v1::ArchivedWorkload> workload_;
  Bundle bundle_;
  int64_t total_bytes_ = 0;  // Of all the files, since they stay in `by_digest_`.
  std::map<std::string, std::string> by_digest_;
  v1::ArchivedStudy study_;
  std::map<int64_t, v1::Trial> trials_;
  bool is_pinned_ = false;
  std::map<std::string, v1::ArchivedAnswer> answers_;
};

}  // namespace

absl::StatusOr<v1::Version> RegisterArchivedVersion(Catalog& catalog, const Archive& archive) {
  VersionReader reader(catalog);
  absl::Status status;
  HONE_RETURN_IF_ERROR(archive.ForEach([&](v1::ArchiveRecord& record) {
    if (status.ok()) status = reader.Add(record);
  }));
  HONE_RETURN_IF_ERROR(status);
  return reader.Finish();
}

}  // namespace hone
