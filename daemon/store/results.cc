#include "daemon/store/results.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

absl::Status NoSuchTrial(int64_t id) {
  return absl::NotFoundError(absl::StrCat("this study has no trial ", id));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ResultStore::Recover() {
  return Transact(database_, [&] {
    return Texts(Query(
        database_, "DELETE FROM trials WHERE status IS NULL RETURNING strategy || ' ' || params"));
  });
}

absl::Status ResultStore::Change(const Study& study, const std::function<void()>& body) {
  HONE_RETURN_IF_ERROR(database_.Transact(body));
  changes().Note(Changes::TopicOf(study.key()));
  return absl::OkStatus();
}

absl::Status ResultStore::StartTrial(const Study& study, StoredTrial& trial) {
  return database_.Transact([&] {
    trial.trial.set_id(
        InsertTrial(database_, WriteStudy(database_, StoredStudy::Of(study)), trial));
  });
}

absl::Status ResultStore::Save(const Study& study, const std::vector<const StoredTrial*>& trials) {
  if (trials.empty()) return absl::OkStatus();
  HONE_RETURN_IF_ERROR(Change(study, [&] {
    for (const StoredTrial* stored : trials) WriteTrial(database_, *stored);
  }));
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
  return Change(study, [&] {
    WriteReferenceFailure(database_, WriteStudy(database_, StoredStudy::Of(study)), failure);
  });
}

absl::Status ResultStore::Promote(const Study& study, const v1::Promotion& promotion,
                                  Grounds grounds) {
  HONE_RETURN_IF_ERROR(Change(study, [&] {
    const int64_t row = WriteStudy(database_, StoredStudy::Of(study));
    v1::ArchivedPromotion placed;
    *placed.mutable_promotion() = promotion;
    placed.set_order(OneInteger(Query(
        database_, "SELECT max(ifnull(max(position), 0) + 1, ?) FROM promotions WHERE study_id = ?",
        absl::ToUnixMicros(FromProto(promotion.evidence().promote_time())), row)));
    InsertPromotion(database_, row, placed, grounds);
  }));
  changes().Note(Changes::WinnersOf(study.workload().name));
  return absl::OkStatus();
}

absl::Status ResultStore::SetPin(const Study& study, std::optional<int64_t> trial_id) {
  HONE_RETURN_IF_ERROR(Change(study, [&] {
    const std::optional<int64_t> row = FindStudyRow(database_, study.key());
    Query(database_, "DELETE FROM pins WHERE study_id = ?", row).exec();
    if (trial_id) Query(database_, "INSERT INTO pins VALUES (?, ?)", row, trial_id).exec();
  }));
  changes().Note(Changes::WinnersOf(study.workload().name));
  return absl::OkStatus();
}

absl::Status ResultStore::UpdateLive(const std::string& study_key, int64_t trial_id,
                                     const std::function<void(v1::LiveSamples&)>& update) {
  return database_.Transact([&] {
    if (!Query(database_, "SELECT 1 FROM trials WHERE id = ? AND study_id = ? AND status NOT NULL",
               trial_id, FindStudyRow(database_, study_key))
             .executeStep()) {
      throw NoSuchTrial(trial_id);
    }
    v1::LiveSamples live = ReadLive(database_, trial_id).value_or(v1::LiveSamples());
    update(live);
    WriteLive(database_, trial_id, live);
  });
}

absl::StatusOr<std::vector<StoredTrial>> ResultStore::Trials(const std::string& study_key,
                                                             Samples samples, int64_t after,
                                                             int limit) {
  return Transact(database_,
                  [&] { return ReadTrials(database_, study_key, samples, after, limit); });
}

absl::StatusOr<StoredTrial> ResultStore::Trial(const std::string& study_key, int64_t id,
                                               Samples samples) {
  if (id < 1) return NoSuchTrial(id);
  HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> trials, Trials(study_key, samples, id - 1, 1));
  if (trials.empty() || trials[0].trial.id() != id) return NoSuchTrial(id);
  return std::move(trials[0]);
}

absl::StatusOr<v1::LiveSamples> ResultStore::Live(int64_t trial_id) {
  return Transact(database_,
                  [&] { return ReadLive(database_, trial_id).value_or(v1::LiveSamples()); });
}

absl::StatusOr<std::vector<v1::ArchivedPromotion>> ResultStore::Promotions(
    const std::string& study_key) {
  return Transact(database_, [&] { return ReadPromotions(database_, study_key); });
}

absl::StatusOr<std::optional<int64_t>> ResultStore::Pin(const std::string& study_key) {
  return Transact(database_, [&] { return ReadPin(database_, study_key); });
}

absl::StatusOr<std::string> ResultStore::ReferenceFailure(const std::string& study_key) {
  return Transact(database_, [&] { return ReadReferenceFailure(database_, study_key); });
}

absl::StatusOr<std::vector<RaceCheckFailure>> ResultStore::RaceCheckFailures(
    const Workload& workload) {
  return Transact(database_, [&] {
    std::vector<RaceCheckFailure> failures;
    for (const Strategy& strategy : workload.strategies) {
      SQLite::Statement& row =
          Query(database_,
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

absl::StatusOr<std::vector<StoredStudy>> ResultStore::Studies(const std::string& workload_name,
                                                              int limit) {
  return Transact(database_, [&] {
    std::vector<StoredStudy> studies;
    SQLite::Statement& row = Query(
        database_,
        "SELECT * FROM studies JOIN devices ON devices.id = device_id WHERE workload_name = ? AND "
        "EXISTS (SELECT 1 FROM trials WHERE study_id = studies.id AND median_score NOT NULL) "
        "ORDER BY studies.id DESC LIMIT ?",
        workload_name, limit);
    while (row.executeStep()) studies.push_back(ReadStudy(row));
    return studies;
  });
}

absl::StatusOr<std::vector<StoredStudy>> ResultStore::AllStudies(const std::string& workload_name) {
  return Transact(database_, [&] {
    std::vector<StoredStudy> studies;
    SQLite::Statement& row = Query(database_,
                                   "SELECT * FROM studies JOIN devices ON devices.id = device_id "
                                   "WHERE workload_name = ? ORDER BY studies.id DESC",
                                   workload_name);
    while (row.executeStep()) studies.push_back(ReadStudy(row));
    return studies;
  });
}

absl::StatusOr<bool> ResultStore::HadCompleteSearch(const std::string& study_key) {
  return Transact(database_, [&] {
    return Query(database_, "SELECT 1 FROM promotions WHERE study_id = ? AND grounds IN (?, ?)",
                 FindStudyRow(database_, study_key), static_cast<int>(Grounds::kCompleteSearch),
                 static_cast<int>(Grounds::kForeignSearch))
        .executeStep();
  });
}

absl::StatusOr<std::vector<Sibling>> ResultStore::Siblings(const Study& study, int64_t before,
                                                           int limit) {
  return Transact(database_, [&] {
    std::vector<Sibling> siblings;
    SQLite::Statement& row = Query(
        database_,
        "SELECT studies.id AS position, * FROM studies CROSS JOIN devices "
        "ON devices.id = device_id WHERE workload_name = ? AND studies.id < ? AND key <> ? "
        "AND basis = ? AND cache_mode = ? AND objective = ? AND device_id = ? "
        "AND (EXISTS (SELECT 1 FROM promotions WHERE study_id = studies.id) "
        "OR studies.id IN (SELECT study_id FROM pins)) ORDER BY studies.id DESC LIMIT ?",
        study.workload().name, before, study.key(), study.workload().basis, int{study.cache_mode()},
        int{study.objective()}, FindDeviceRow(database_, study.device()), limit);
    while (row.executeStep()) {
      StoredStudy stored = ReadStudy(row);
      siblings.push_back(
          {row.getColumn("position").getInt64(), stored.key, std::move(stored.sizes)});
    }
    return siblings;
  });
}

absl::StatusOr<std::vector<Neighbor>> ResultStore::Neighbors(const Study& study, size_t limit) {
  return Transact(database_, [&] { return winners_.Nearest(database_, study, limit); });
}

}  // namespace hone
