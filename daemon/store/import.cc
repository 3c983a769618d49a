#include "daemon/store/import.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "core/workload/device_identity.h"
#include "core/workload/figures.h"
#include "core/workload/manifest/manifest.h"
#include "daemon/store/query.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/ranges.h"
#include "daemon/store/released_score.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

// An archive's numbers may be up to this, which leaves room for all later ids and positions.
constexpr int64_t kLargestNumber = (int64_t{1} << 62) - 1;

void Require(bool holds, const char* fault) {
  if (!holds) throw DamagedArchive(fault);
}

StoredTrial FromArchived(v1::ArchivedTrial& archived, v1::Objective objective) {
  StoredTrial stored{std::move(*archived.mutable_trial()), archived.strategy_key(),
                     FromProto(archived.timeout())};
  if (archived.has_median_score()) {
    stored.median_score = archived.median_score();
  } else if (archived.has_median_time()) {
    stored.median_score =
        FromReleasedScore(objective, absl::ToDoubleSeconds(FromProto(archived.median_time())));
  }
  stored.fingerprint.assign(archived.fingerprint().begin(), archived.fingerprint().end());
  if (archived.has_vote()) stored.vote = archived.vote();
  const v1::Trial& trial = stored.trial;
  Require(trial.id() > 0 && trial.status() != v1::TRIAL_STATUS_UNSPECIFIED &&
              (!stored.median_score || (stored.passed() && *stored.median_score > 0)),
          "a trial is not valid");
  return stored;
}

// Whether `later` is `earlier` with more samples, or with a failure that a later check found.
bool Extends(const StoredTrial& earlier, const StoredTrial& later) {
  const auto& had = earlier.trial.samples();
  const auto& has = later.trial.samples();
  const auto time = [](const v1::Sample& sample) { return FromProto(sample.time()); };
  const bool has_more = has.size() > had.size() || (earlier.passed() && !later.passed());
  const bool same_run =
      !had.empty() || FromProto(earlier.trial.end_time()) < FromProto(later.trial.end_time());
  return has_more && same_run && std::ranges::mismatch(had, has, {}, time, time).in1 == had.end();
}

// Whether the trial has computed something wrong, which no passing run disproves.
bool IsFaulty(const StoredTrial& stored) {
  const v1::TrialStatus status = stored.trial.status();
  return status == v1::TRIAL_STATUS_WRONG_RESULT || status == v1::TRIAL_STATUS_OUT_OF_BOUNDS ||
         status == v1::TRIAL_STATUS_INPUT_MODIFIED || status == v1::TRIAL_STATUS_DATA_RACE;
}

// Whether an application would get the same outputs from both workloads.
bool ComputeTheSame(const Workload& a, const Workload& b) {
  return a.basis == b.basis && a.default_sizes == b.default_sizes;
}

// Adds an archive's records to the database, in order. Throws an absl::Status to refuse the
// archive.
class Importer {
 public:
  Importer(SqlConnection& db, const NameRules& names)
      : db_(db),
        names_(names),
        keeps_ids_(!Exists(db, "SELECT 1 FROM sqlite_sequence WHERE name = 'trials'")) {}

  void Add(v1::ArchiveRecord& record) {
    if (const absl::Status figures = CheckNumbers(record, kLargestNumber); !figures.ok()) {
      throw DamagedArchive(std::string(figures.message()));
    }
    if (record.has_file()) return AddFile(record.file());
    EndWorkload();
    if (record.has_workload()) {
      workload_ = record.workload();
      bundle_ = {.manifest_path = workload_->manifest_path()};
      bundle_bytes_ = 0;
    } else if (record.has_study()) {
      AddStudy(record.study());
    } else if (record.has_range()) {
      AddRange(record.range());
    } else {
      Require(study_row_ != 0, "a record is out of place");
      if (record.has_trial()) return AddTrial(*record.mutable_trial());
      if (record.has_promotion()) return AddPromotion(*record.mutable_promotion());
      Require(record.has_pinned_trial_id(), "a record is of no known kind");
      const int64_t id = LocalId(record.pinned_trial_id());
      const int inserted = Execute(db_, "INSERT OR IGNORE INTO pins VALUES (?, ?)", study_row_, id);
      added_.set_pin_count(added_.pin_count() + inserted);
    }
  }

  v1::ImportResponse Finish() {
    EndWorkload();
    for (const std::string& name :
         All<std::string>(db_, "SELECT DISTINCT workload_name FROM ranges")) {
      MarkFailedMembers(db_, name);
    }
    if (!conflicting_names_.empty()) {
      const std::string list = absl::StrJoin(conflicting_names_, ", ");
      added_.set_notice(names_.replace
                            ? "these names now compute what they do in the archive: " + list
                            : "these names compute something else in the archive, and keep their "
                              "meaning here: " +
                                  list + "; `hone import --replace-names` takes the archive's");
    }
    if (!with_local_portfolio_.empty()) {
      absl::StrAppend(added_.mutable_notice(), added_.notice().empty() ? "" : "\n",
                      "these keep their portfolios, which cover other sizes than the archive's: ",
                      absl::StrJoin(with_local_portfolio_, ", "),
                      "; `hone forget` one first to take the archive's");
    }
    return added_;
  }

 private:
  void AddFile(const v1::ArchivedFile& file) {
    // An archive may refer only to its own files, and not to others that happen to be stored here.
    std::optional<std::string> repeated;
    if (digests_.contains(file.same_as())) repeated = ReadContent(db_, file.same_as());
    Require(file.same_as().empty() || repeated.has_value(), "a repeated file is missing");
    const std::string& content = repeated ? *repeated : file.content();
    bundle_.files[file.path()] += content;
    bundle_bytes_ += std::ssize(content);
    Require(workload_ && file.path().size() <= kMaxPathBytes &&
                CheckBundleSize(bundle_.files.size(), bundle_bytes_).ok(),
            "a file is out of place or too large");
  }

  void EndWorkload() {
    if (!workload_) return;
    Files files(std::move(bundle_));
    const absl::StatusOr<std::shared_ptr<Workload>> read = ReadManifest(files);
    if (!read.ok()) throw DamagedArchive(std::string(read.status().message()));
    const v1::Workload summary = Describe(**read);
    Require(summary.id() == workload_->workload().id(), "a workload's files are not its own");
    const bool is_new = InsertWorkload(db_, summary, files.used());
    for (const auto& [path, content] : files.used().files) digests_.insert(Digest(content));
    if (is_new) added_.set_workload_count(added_.workload_count() + 1);
    if (workload_->latest() && TakesName(**read, is_new)) MakeLatest(db_, summary);
    workload_.reset();
  }

  bool TakesName(const Workload& latest, bool is_new) {
    // What the name refers to now. It stays null if that registration cannot be read.
    std::shared_ptr<const Workload> current;
    if (const std::optional<std::string> id = ResolveWorkload(db_, latest.name)) {
      if (*id == latest.id) return false;
      Files files(ReadBundle(db_, *id));
      current = ReadManifest(files).value_or(nullptr);
    } else {
      const auto built_in = std::ranges::find(names_.built_in, latest.name, &Workload::name);
      if (built_in == names_.built_in.end()) return true;
      current = *built_in;
      if (current->id == latest.id) return false;
    }
    if (current != nullptr && ComputeTheSame(*current, latest)) return is_new || names_.replace;
    conflicting_names_.push_back(latest.name);
    return names_.replace;
  }

  void AddStudy(const v1::ArchivedStudy& archived) {
    const StoredStudy study{VariantKey(archived.id(), archived.device()),
                            archived.workload_name(),
                            archived.basis(),
                            {archived.sizes().begin(), archived.sizes().end()},
                            archived.device(),
                            archived.cache_mode(),
                            archived.objective()};
    Require(std::ranges::all_of(study.sizes, [](const auto& size) { return size.second >= 0; }),
            "a size is negative");
    if (archived.has_peaks() && !ReadPeaks(db_, study.device))
      WritePeaks(db_, study.device, archived.peaks());
    study_key_ = study.key;
    objective_ = study.objective;
    local_ids_.clear();
    const std::optional<int64_t> known = FindStudyRow(db_, study.key);
    study_row_ = known ? *known : WriteStudy(db_, study);
    if (known) return;
    WriteReferenceFailure(db_, study_row_, archived.reference_failure());
    added_.set_study_count(added_.study_count() + 1);
  }

  void AddRange(const v1::ArchivedRange& range) {
    absl::Status status = CheckTimings(range.timings());
    if (range.has_portfolio()) status.Update(CheckPortfolio(range.portfolio()));
    if (!status.ok()) throw DamagedArchive(std::string(status.message()));
    if (!range.has_portfolio() && HasRival(db_, range)) return;
    if (const std::optional<v1::Portfolio> local = ReadRivalPortfolio(db_, range)) {
      if (HoldsAll(local->spans(), range.portfolio().spans())) return;
      if (!HoldsAll(range.portfolio().spans(), local->spans())) {
        with_local_portfolio_.insert(range.workload_name());
        return;
      }
    }
    WriteRange(db_, range);
    added_.set_range_count(added_.range_count() + 1);
  }

  void AddTrial(v1::ArchivedTrial& archived) {
    StoredTrial stored = FromArchived(archived, objective_);
    const int64_t old_id = stored.trial.id();
    Require(!keeps_ids_ || !Exists(db_, "SELECT 1 FROM trials WHERE id = ?", old_id),
            "two trials have one id");
    const int64_t id =
        InsertTrial(db_, study_row_, stored, keeps_ids_ ? std::optional(old_id) : std::nullopt);
    local_ids_[old_id] = id;
    stored.trial.set_id(id);
    const std::optional<StoredTrial> here = ReadFinishedTrial(db_, study_key_, id, Samples::kWith);
    const bool extends = here && !IsFaulty(*here) && Extends(*here, stored);
    const bool finds_fault = here && !extends && here->passed() && IsFaulty(stored);
    if (finds_fault) stored.trial.clear_samples();  // The samples that are stored here stay.
    if (!here || extends || finds_fault) {
      WriteTrial(db_, stored);
      added_.set_trial_count(added_.trial_count() + 1);
    }
    if (archived.has_explanation() && !ReadExplanation(db_, id)) {
      WriteExplanation(db_, id, archived.explanation());
    }
    if (archived.has_live() && !ReadLive(db_, id)) WriteLive(db_, id, archived.live());
  }

  void AddPromotion(v1::ArchivedPromotion& archived) {
    v1::Promotion& promotion = *archived.mutable_promotion();
    v1::Evidence& evidence = *promotion.mutable_evidence();
    promotion.set_trial_id(LocalId(promotion.trial_id()));
    // The trials that the winner was compared with may have been deleted since. Their ids become 0.
    const auto local_or_zero = [&](int64_t id) {
      return local_ids_.contains(id) ? LocalId(id) : 0;
    };
    if (!keeps_ids_) {
      if (evidence.has_incumbent_trial_id()) {
        evidence.set_incumbent_trial_id(local_or_zero(evidence.incumbent_trial_id()));
      }
      for (v1::Tie& tie : *evidence.mutable_ties()) tie.set_trial_id(local_or_zero(tie.trial_id()));
    }
    if (InsertPromotion(db_, study_row_, archived)) {
      added_.set_promotion_count(added_.promotion_count() + 1);
    }
  }

  int64_t LocalId(int64_t id) const {
    Require(local_ids_.contains(id), "a winner's trial is missing");
    return local_ids_.at(id);
  }

  SqlConnection& db_;
  const NameRules& names_;
  const bool keeps_ids_;
  // The names that compute something else in the archive.
  std::vector<std::string> conflicting_names_;
  std::set<std::string> with_local_portfolio_;
  v1::ImportResponse added_;
  std::optional<v1::ArchivedWorkload> workload_;
  std::set<std::string> digests_;  // The digests of the earlier workloads' files.
  Bundle bundle_;
  int64_t bundle_bytes_ = 0;
  std::string study_key_;
  v1::Objective objective_ = kDefaultObjective;
  int64_t study_row_ = 0;
  // The ids here of the current study's trials, by their ids in the archive.
  std::map<int64_t, int64_t> local_ids_;
};

}  // namespace

absl::StatusOr<v1::ImportResponse> ImportArchive(Database& database, const Archive& archive,
                                                 const NameRules& names) {
  v1::ImportResponse added;
  HONE_RETURN_IF_ERROR(database.Write([&](SqlConnection& db) {
    Importer importer(db, names);
    OrThrow(archive.ForEach([&](v1::ArchiveRecord& record) { importer.Add(record); }));
    added = importer.Finish();
  }));
  database.changes().NoteAll();
  return added;
}

}  // namespace hone
