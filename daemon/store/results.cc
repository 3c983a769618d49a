#include "daemon/store/results.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "daemon/store/query.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/retention.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

absl::Status NoSuchTrial(int64_t id) {
  return absl::NotFoundError(absl::StrCat("this study has no trial ", id));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ResultStore::DeleteUnfinishedTrials() {
  std::vector<std::string> candidates;
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    candidates = All<std::string>(
        db, "DELETE FROM trials WHERE status IS NULL RETURNING strategy || ' ' || params");
  }));
  return candidates;
}

absl::Status ResultStore::Change(const Study& study, const Database::TransactionBody& body) {
  HONE_RETURN_IF_ERROR(database_.Write(body));
  changes().Note(Changes::TopicOf(study.key()));
  return absl::OkStatus();
}

absl::Status ResultStore::StartTrial(const Study& study, StoredTrial& trial) {
  // A flood of sizes must not fill the disk between two daily sweeps.
  constexpr int kTrialsBetweenTrims = 2000;
  if (++started_count_ % kTrialsBetweenTrims == 0) {
    HONE_RETURN_IF_ERROR(DeleteOldChecks(database_, study.key()));
  }
  return database_.Write([&](SqlConnection& db) {
    trial.trial.set_id(InsertTrial(db, WriteStudy(db, StoredStudy::Of(study)), trial));
  });
}

absl::Status ResultStore::Save(const Study& study, const std::vector<const StoredTrial*>& trials) {
  if (trials.empty()) return absl::OkStatus();
  std::vector<v1::TrialStatus> reached;
  bool has_ended_trust = false;
  HONE_RETURN_IF_ERROR(Change(study, [&](SqlConnection& db) {
    for (const StoredTrial* stored : trials) {
      const v1::Trial& trial = stored->trial;
      if (Exists(db, "SELECT 1 FROM trials WHERE id = ? AND status IS NOT ?", trial.id(),
                 trial.status())) {
        reached.push_back(trial.status());
      }
      WriteTrial(db, *stored);
    }
    if (std::ranges::all_of(trials, &StoredTrial::passed)) return;
    has_ended_trust = MarkFailedMembers(db, study.workload().name, FindStudyRow(db, study.key()));
  }));
  if (has_ended_trust) changes().Note(Changes::WinnersOf(study.workload().name));
  for (const v1::TrialStatus status : reached) ++status_counts_.at(status);
  const auto failed_race_check = [](const StoredTrial* stored) {
    return !stored->passed() && stored->trial.has_verification();
  };
  if (std::ranges::any_of(trials, failed_race_check)) {
    changes().Note(Changes::RaceCheckFailuresOf(study.workload().name));
  }
  return absl::OkStatus();
}

absl::Status ResultStore::SetReferenceFailure(const Study& study, const std::string& failure) {
  HONE_ASSIGN_OR_RETURN(const std::string known, ReferenceFailure(study.key()));
  if (known == failure) return absl::OkStatus();
  return Change(study, [&](SqlConnection& db) {
    WriteReferenceFailure(db, WriteStudy(db, StoredStudy::Of(study)), failure);
  });
}

absl::Status ResultStore::Promote(const Study& study, const v1::Promotion& promotion,
                                  Grounds grounds) {
  HONE_RETURN_IF_ERROR(Change(study, [&](SqlConnection& db) {
    const int64_t row = WriteStudy(db, StoredStudy::Of(study));
    v1::ArchivedPromotion placed;
    *placed.mutable_promotion() = promotion;
    placed.set_order(OneInteger(
        Query(db, "SELECT max(ifnull(max(position), 0) + 1, ?) FROM promotions WHERE study_id = ?",
              absl::ToUnixMicros(FromProto(promotion.evidence().promote_time())), row)));
    InsertPromotion(db, row, placed, grounds);
  }));
  changes().Note(Changes::WinnersOf(study.workload().name));
  return absl::OkStatus();
}

absl::Status ResultStore::SetPin(const Study& study, std::optional<int64_t> trial_id) {
  HONE_RETURN_IF_ERROR(Change(study, [&](SqlConnection& db) {
    const std::optional<int64_t> row = FindStudyRow(db, study.key());
    Execute(db, "DELETE FROM pins WHERE study_id = ?", row);
    if (trial_id) Execute(db, "INSERT INTO pins VALUES (?, ?)", row, trial_id);
  }));
  changes().Note(Changes::WinnersOf(study.workload().name));
  return absl::OkStatus();
}

absl::Status ResultStore::UpdateLive(const std::string& study_key, int64_t trial_id,
                                     const std::function<void(v1::LiveSamples&)>& update) {
  return database_.Write([&](SqlConnection& db) {
    if (!ReadFinishedTrial(db, study_key, trial_id, Samples::kWithout)) throw NoSuchTrial(trial_id);
    v1::LiveSamples live = ReadLive(db, trial_id).value_or(v1::LiveSamples());
    update(live);
    WriteLive(db, trial_id, live);
  });
}

absl::StatusOr<std::vector<StoredTrial>> ResultStore::Trials(const std::string& study_key,
                                                             Samples samples, int64_t after,
                                                             int limit) {
  return database_.Read(
      [&](SqlConnection& db) { return ReadTrials(db, study_key, samples, after, limit); });
}

absl::StatusOr<StoredTrial> ResultStore::Trial(const std::string& study_key, int64_t id,
                                               Samples samples) {
  return database_.Read([&](SqlConnection& db) {
    std::optional<StoredTrial> trial = ReadFinishedTrial(db, study_key, id, samples);
    if (!trial) throw NoSuchTrial(id);
    return *std::move(trial);
  });
}

absl::StatusOr<v1::LiveSamples> ResultStore::Live(int64_t trial_id) {
  return database_.Read(
      [&](SqlConnection& db) { return ReadLive(db, trial_id).value_or(v1::LiveSamples()); });
}

absl::StatusOr<std::vector<v1::ArchivedPromotion>> ResultStore::Promotions(
    const std::string& study_key) {
  return database_.Read([&](SqlConnection& db) { return ReadPromotions(db, study_key); });
}

absl::StatusOr<std::optional<int64_t>> ResultStore::Pin(const std::string& study_key) {
  return database_.Read([&](SqlConnection& db) { return ReadPin(db, study_key); });
}

absl::StatusOr<std::string> ResultStore::ReferenceFailure(const std::string& study_key) {
  return database_.Read([&](SqlConnection& db) { return ReadReferenceFailure(db, study_key); });
}

absl::StatusOr<std::vector<RaceCheckFailure>> ResultStore::RaceCheckFailures(
    const Workload& workload) {
  return database_.Read([&](SqlConnection& db) {
    std::vector<RaceCheckFailure> failures;
    for (const Strategy& strategy : workload.strategies) {
      SQLite::Statement& row =
          Query(db,
                "SELECT trials.*, sizes FROM trials INDEXED BY race_check_failures "
                "CROSS JOIN studies ON studies.id = study_id WHERE strategy_key = ? AND basis = ? "
                "AND (status = 7 OR (status > 1 AND verification NOT NULL))",
                strategy.key, workload.basis);
      while (row.executeStep()) {
        failures.push_back(
            {ReadTrial(row),
             nlohmann::json::parse(row.getColumn("sizes").getString()).get<Sizes>()});
      }
    }
    return failures;
  });
}

absl::StatusOr<std::vector<StoredStudy>> ResultStore::TimedStudies(const std::string& workload_name,
                                                                   int limit) {
  return database_.Read([&](SqlConnection& db) {
    return All<StoredStudy>(
        db,
        "SELECT * FROM studies JOIN devices ON devices.id = device_id WHERE workload_name = ? AND "
        "EXISTS (SELECT 1 FROM trials WHERE study_id = studies.id AND median_score NOT NULL) "
        "ORDER BY studies.id DESC LIMIT ?",
        workload_name, limit);
  });
}

absl::StatusOr<std::vector<StoredStudy>> ResultStore::PinnedStudies(
    const std::string& workload_name) {
  return database_.Read([&](SqlConnection& db) { return ReadPinnedStudies(db, workload_name); });
}

absl::StatusOr<StoredStudy> ResultStore::StudyOfTrial(int64_t id) {
  return database_.Read([&](SqlConnection& db) {
    std::optional<StoredStudy> study = ReadStudyOfTrial(db, id);
    if (!study) throw absl::NotFoundError(absl::StrCat("there is no trial ", id));
    return *std::move(study);
  });
}

absl::StatusOr<std::vector<StoredStudy>> ResultStore::AllStudies(const std::string& workload_name) {
  return database_.Read([&](SqlConnection& db) {
    std::vector<StoredStudy> studies = ReadStudies(db, workload_name);
    std::ranges::reverse(studies);
    return studies;
  });
}

absl::StatusOr<bool> ResultStore::HadCompleteSearch(const std::string& study_key) {
  return database_.Read([&](SqlConnection& db) {
    return Exists(db, "SELECT 1 FROM promotions WHERE study_id = ? AND grounds IN (?, ?)",
                  FindStudyRow(db, study_key), Grounds::kCompleteSearch, Grounds::kForeignSearch);
  });
}

absl::StatusOr<std::vector<Sibling>> ResultStore::AnsweredStudies(const Study& study,
                                                                  int64_t before, int limit) {
  return database_.Read([&](SqlConnection& db) {
    std::vector<Sibling> siblings;
    SQLite::Statement& row =
        Query(db,
              "SELECT studies.id AS position, * FROM studies CROSS JOIN devices "
              "ON devices.id = device_id WHERE workload_name = ? AND studies.id < ? "
              "AND basis = ? AND cache_mode = ? AND objective = ? AND device_id = ? "
              "AND (EXISTS (SELECT 1 FROM promotions WHERE study_id = studies.id) "
              "OR studies.id IN (SELECT study_id FROM pins)) ORDER BY studies.id DESC LIMIT ?",
              study.workload().name, before, study.workload().basis, study.cache_mode(),
              study.objective(), FindDeviceRow(db, study.device()), limit);
    while (row.executeStep()) {
      StoredStudy stored = FromRow<StoredStudy>(row);
      siblings.push_back(
          {row.getColumn("position").getInt64(), stored.key, std::move(stored.sizes)});
    }
    return siblings;
  });
}

absl::StatusOr<std::vector<Neighbor>> ResultStore::Neighbors(const Study& study, size_t limit) {
  // Locking first keeps a reader from bringing an older view of the database to the index.
  const std::scoped_lock lock(winners_mutex_);
  return database_.Read([&](SqlConnection& db) { return winners_.Nearest(db, study, limit); });
}

}  // namespace hone
