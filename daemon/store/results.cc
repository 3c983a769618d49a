#include "daemon/store/results.h"

#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"
#include "daemon/status/status.h"
#include "daemon/store/query.h"

namespace hone {
namespace {

using google::protobuf::util::TimeUtil;
using nlohmann::json;

template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

StoredTrial ReadTrial(SQLite::Statement& row) {
  StoredTrial stored;
  v1::Trial& trial = stored.trial;
  const auto integer = [&](const char* name) { return row.getColumn(name).getInt64(); };
  const auto text = [&](const char* name) { return row.getColumn(name).getString(); };
  trial.set_id(integer("id"));
  trial.set_strategy(text("strategy"));
  const Params params = json::parse(text("params"));
  trial.mutable_params()->insert(params.begin(), params.end());
  trial.set_status(static_cast<v1::TrialStatus>(integer("status")));
  trial.set_detail(text("detail"));
  *trial.mutable_build_time() = TimeUtil::NanosecondsToDuration(integer("build_ns"));
  *trial.mutable_end_time() = TimeUtil::MicrosecondsToTimestamp(integer("end_us"));
  if (!row.isColumnNull("worst_error")) {
    trial.mutable_accuracy()->set_worst_error(row.getColumn("worst_error").getDouble());
    trial.mutable_accuracy()->set_worst_error_over_tolerance(
        row.getColumn("worst_error_over_tolerance").getDouble());
  }
  stored.strategy_key = text("strategy_key");
  stored.timeout = absl::Nanoseconds(integer("timeout_ns"));
  if (!row.isColumnNull("median_ns")) stored.median = absl::Nanoseconds(integer("median_ns"));
  if (!row.isColumnNull("fingerprint")) {
    for (const json& value : json::parse(text("fingerprint"))) {
      stored.fingerprint.push_back(value.is_null() ? NAN : value.get<double>());
    }
  }
  return stored;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ResultStore::Recover() {
  std::vector<std::string> candidates;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    Query(database_, "UPDATE jobs SET outcome = 'interrupted' WHERE outcome IS NULL").exec();
    SQLite::Statement& row = Query(
        database_, "DELETE FROM trials WHERE status IS NULL RETURNING strategy || ' ' || params");
    while (row.executeStep()) candidates.push_back(row.getColumn(0).getString());
  }));
  return candidates;
}

absl::StatusOr<JobId> ResultStore::StartJob(const Study& study, uint64_t seed) {
  JobId id;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    id.study = OneInteger(Query(database_,
                                "INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?) "
                                "ON CONFLICT (key) DO UPDATE SET key = key RETURNING id",
                                study.key(), study.workload().name, json(study.sizes()).dump(),
                                study.device().name(), study.device().driver_version(),
                                int{study.cache_mode()}));
    id.job = OneInteger(
        Query(database_, "INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, NULL) RETURNING id", id.study,
              study.workload().id, static_cast<int64_t>(seed), absl::ToUnixMicros(absl::Now())));
  }));
  return id;
}

absl::Status ResultStore::EndJob(JobId job, const std::string& outcome) {
  return database_.Transact([&] {
    Query(database_, "UPDATE jobs SET outcome = ? WHERE id = ?", outcome, job.job).exec();
  });
}

absl::Status ResultStore::StartTrial(JobId job, StoredTrial& trial) {
  return database_.Transact([&] {
    trial.trial.set_id(OneInteger(
        Query(database_,
              "INSERT INTO trials (study_id, strategy, strategy_key, params) VALUES (?, ?, ?, ?) "
              "ON CONFLICT DO UPDATE SET strategy = strategy RETURNING id",
              job.study, trial.trial.strategy(), trial.strategy_key, json(trial.params()).dump())));
  });
}

absl::Status ResultStore::Save(const std::vector<const StoredTrial*>& trials) {
  return database_.Transact([&] {
    for (const StoredTrial* stored : trials) SaveTrial(*stored);
  });
}

void ResultStore::SaveTrial(const StoredTrial& stored) {
  const v1::Trial& trial = stored.trial;
  Query(
      database_,
      "UPDATE trials SET status = ?, detail = ?, timeout_ns = ?, build_ns = ?, median_ns = ?,"
      " worst_error = ?, worst_error_over_tolerance = ?, fingerprint = ?, end_us = ? WHERE id = ?",
      int{trial.status()}, trial.detail(), absl::ToInt64Nanoseconds(stored.timeout),
      TimeUtil::DurationToNanoseconds(trial.build_time()),
      If(stored.median.has_value(),
         absl::ToInt64Nanoseconds(stored.median.value_or(absl::ZeroDuration()))),
      If(trial.has_accuracy(), trial.accuracy().worst_error()),
      If(trial.has_accuracy(), trial.accuracy().worst_error_over_tolerance()),
      If(!stored.fingerprint.empty(), json(stored.fingerprint).dump()),
      TimeUtil::TimestampToMicroseconds(trial.end_time()), trial.id())
      .exec();
  const int64_t saved = OneInteger(
      Query(database_, "SELECT ifnull(max(position) + 1, 0) FROM samples WHERE trial_id = ?",
            trial.id()));
  for (int position = static_cast<int>(saved); position < trial.samples_size(); ++position) {
    const v1::Sample& sample = trial.samples(position);
    Query(database_, "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?)", trial.id(), position,
          sample.job_id(), int{sample.phase()}, TimeUtil::DurationToNanoseconds(sample.time()),
          If(sample.has_throttled(), sample.throttled() ? 1 : 0))
        .exec();
  }
}

absl::Status ResultStore::Promote(JobId job, const Promotion& promotion) {
  return database_.Transact([&] {
    Query(database_, "INSERT INTO promotions VALUES (NULL, ?, ?, ?, ?)", job.study, job.job,
          promotion.trial_id, Blob{promotion.evidence.SerializeAsString()})
        .exec();
  });
}

void ResultStore::LoadSamples(v1::Trial& trial) {
  SQLite::Statement& row = Query(
      database_,
      "SELECT job_id, phase, time_ns, throttled FROM samples WHERE trial_id = ? ORDER BY position",
      trial.id());
  while (row.executeStep()) {
    v1::Sample& sample = *trial.add_samples();
    sample.set_job_id(row.getColumn(0).getInt64());
    sample.set_phase(static_cast<v1::Phase>(row.getColumn(1).getInt()));
    *sample.mutable_time() = TimeUtil::NanosecondsToDuration(row.getColumn(2).getInt64());
    if (!row.isColumnNull(3)) sample.set_throttled(row.getColumn(3).getInt() != 0);
  }
}

absl::StatusOr<std::vector<StoredTrial>> ResultStore::Trials(const std::string& study_key,
                                                             Samples samples, int64_t after,
                                                             int limit) {
  std::vector<StoredTrial> trials;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    SQLite::Statement& row =
        Query(database_,
              "SELECT * FROM trials WHERE study_id = (SELECT id FROM studies WHERE key = ?) "
              "AND id > ? AND status IS NOT NULL ORDER BY id LIMIT ?",
              study_key, after, limit);
    while (row.executeStep()) {
      trials.push_back(ReadTrial(row));
      if (samples == Samples::kWith) LoadSamples(trials.back().trial);
    }
  }));
  return trials;
}

absl::StatusOr<std::vector<Promotion>> ResultStore::Promotions(const Study& study) {
  std::vector<Promotion> promotions;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    SQLite::Statement& row =
        Query(database_,
              "SELECT trial_id, evidence, workload_id = ? AS own "
              "FROM promotions JOIN jobs ON jobs.id = job_id "
              "WHERE promotions.study_id = (SELECT id FROM studies WHERE key = ?) "
              "ORDER BY own DESC, promotions.id DESC",
              study.workload().id, study.key());
    while (row.executeStep()) {
      promotions.push_back(
          {.trial_id = row.getColumn(0).getInt64(), .own = row.getColumn(2).getInt() != 0});
      ParseColumn(row.getColumn(1), promotions.back().evidence);
    }
  }));
  return promotions;
}

absl::StatusOr<std::vector<StoredStudy>> ResultStore::Studies(const std::string& workload_name,
                                                              int limit) {
  std::vector<StoredStudy> studies;
  HONE_RETURN_IF_ERROR(database_.Transact([&] {
    SQLite::Statement& row =
        Query(database_,
              "SELECT key, sizes, device_name FROM studies WHERE workload_name = ? AND EXISTS "
              "(SELECT 1 FROM trials WHERE study_id = studies.id AND median_ns IS NOT NULL) "
              "ORDER BY id DESC LIMIT ?",
              workload_name, limit);
    while (row.executeStep()) {
      studies.push_back({row.getColumn(0).getString(),
                         json::parse(row.getColumn(1).getString()).get<Sizes>(),
                         row.getColumn(2).getString()});
    }
  }));
  return studies;
}

}  // namespace hone
