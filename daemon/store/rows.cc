#include "daemon/store/rows.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"
#include "core/base/digest.h"
#include "core/base/durations.h"
#include "core/workload/device_identity.h"
#include "daemon/store/query.h"

namespace hone {
namespace {

using nlohmann::json;

template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

int64_t Nanos(const google::protobuf::Duration& time) {
  return absl::ToInt64Nanoseconds(FromProto(time));
}

void InsertContent(SqlConnection& db, const std::string& digest, const std::string& content) {
  constexpr size_t kPieceBytes = 8 << 20;
  if (Exists(db, "SELECT 1 FROM contents WHERE digest = ?", digest)) return;
  for (int64_t piece = 0; piece * kPieceBytes < content.size(); ++piece) {
    Execute(db, "INSERT INTO contents VALUES (?, ?, ?)", digest, piece,
            Blob{absl::string_view(content).substr(piece * kPieceBytes, kPieceBytes)});
  }
}

void ReadSamples(SqlConnection& db, v1::Trial& trial) {
  SQLite::Statement& row = Query(db,
                                 "SELECT job_id, phase, round, time_ns, throttled, shared, joules "
                                 "FROM samples WHERE trial_id = ? ORDER BY position",
                                 trial.id());
  while (row.executeStep()) {
    v1::Sample& sample = *trial.add_samples();
    sample.set_job_id(row.getColumn(0).getInt64());
    sample.set_phase(static_cast<v1::Phase>(row.getColumn(1).getInt()));
    sample.set_round(row.getColumn(2).getInt());
    *sample.mutable_time() = ToProto(absl::Nanoseconds(row.getColumn(3).getInt64()));
    if (!row.isColumnNull(4)) sample.set_throttled(row.getColumn(4).getInt() != 0);
    if (!row.isColumnNull(5)) sample.set_shared(row.getColumn(5).getInt() != 0);
    if (!row.isColumnNull(6)) sample.set_joules(row.getColumn(6).getDouble());
  }
}

}  // namespace

bool InsertWorkload(SqlConnection& db, const v1::Workload& workload, const Bundle& bundle) {
  const int inserted =
      Execute(db,
              "INSERT OR IGNORE INTO workloads VALUES (?1, ?2, ?3, ?4,"
              "  (SELECT ifnull(min(registration), 0) - 1 FROM workloads WHERE name = ?2), ?5, 0)",
              workload.id(), workload.name(), bundle.manifest_path, workload,
              absl::ToUnixMicros(absl::Now()));
  // The contents are stored even if the workload is not new, in case damage has removed some.
  for (const auto& [path, content] : bundle.files) {
    const std::string digest = Digest(content);
    InsertContent(db, digest, content);
    Execute(db, "INSERT OR IGNORE INTO workload_files VALUES (?, ?, ?)", workload.id(), path,
            digest);
  }
  return inserted > 0;
}

void MakeLatest(SqlConnection& db, const v1::Workload& workload) {
  const int64_t top = OneInteger(
      Query(db, "SELECT max(registration) FROM workloads WHERE name = ?", workload.name()));
  // Registering the latest version again writes nothing, so that it works on a full disk.
  Execute(db,
          "UPDATE workloads SET registration = iif(id = ?1, ?3 + 1, registration), used_us = ?4 "
          "WHERE name = ?2 AND (id = ?1) <> (registration = ?3)",
          workload.id(), workload.name(), top, absl::ToUnixMicros(absl::Now()));
  Execute(db, "UPDATE workloads SET named = 1 WHERE id = ? AND NOT named", workload.id());
}

std::optional<std::string> ResolveWorkload(SqlConnection& db, const std::string& name_or_id) {
  return First<std::string>(db,
                            "SELECT id FROM workloads WHERE id = ?1 OR (name = ?1 AND named) "
                            "ORDER BY id = ?1 DESC, registration DESC LIMIT 1",
                            name_or_id);
}

std::optional<std::string> ReadContent(SqlConnection& db, const std::string& digest) {
  std::string content;
  content.reserve(
      OneInteger(Query(db, "SELECT sum(length(bytes)) FROM contents WHERE digest = ?", digest)));
  SQLite::Statement& row =
      Query(db, "SELECT bytes FROM contents WHERE digest = ? ORDER BY piece", digest);
  while (row.executeStep()) content += row.getColumn(0).getString();
  if (Digest(content) != digest) return std::nullopt;
  return content;
}

Bundle ReadBundle(SqlConnection& db, const std::string& workload_id) {
  Bundle bundle;
  SQLite::Statement& row = Query(db,
                                 "SELECT manifest_path, path, digest, name FROM workloads "
                                 "JOIN workload_files ON workload_id = id WHERE id = ?",
                                 workload_id);
  while (row.executeStep()) {
    bundle.manifest_path = row.getColumn(0).getString();
    const std::string path = row.getColumn(1).getString();
    std::optional<std::string> content = ReadContent(db, row.getColumn(2).getString());
    if (!content) {
      throw absl::DataLossError(
          absl::StrCat("the stored copy of ", path, " in ", row.getColumn(3).getString(),
                       " is damaged; give any command the workload's path to store it again"));
    }
    bundle.files[path] = *std::move(content);
  }
  if (bundle.files.empty()) throw absl::NotFoundError("the workload is no longer registered");
  return bundle;
}

std::optional<int64_t> FindStudyRow(SqlConnection& db, const std::string& key) {
  return First<int64_t>(db, "SELECT id FROM studies WHERE key = ?", key);
}

std::optional<int64_t> FindDeviceRow(SqlConnection& db, const v1::Device& device) {
  return First<int64_t>(
      db,
      "SELECT id FROM devices WHERE name = ? AND platform = ? AND driver_version = ? "
      "AND variant = ?",
      device.name(), device.platform(), device.driver_version(), VariantOf(device));
}

int64_t WriteDevice(SqlConnection& db, v1::Device device) {
  device.clear_index();
  if (const std::optional<int64_t> known = FindDeviceRow(db, device)) {
    // Version 0.1.0 stored no compute capability, and an export needs it for the constraints.
    if (device.compute_capability() != 0 &&
        First<v1::Device>(db, "SELECT device FROM devices WHERE id = ?", *known)
                .value_or(device)
                .compute_capability() == 0) {
      Execute(db, "UPDATE devices SET device = ? WHERE id = ?", device, *known);
    }
    return *known;
  }
  return OneInteger(Query(db, "INSERT INTO devices VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id",
                          device.name(), device.platform(), device.driver_version(),
                          VariantOf(device), device));
}

int64_t WriteStudy(SqlConnection& db, const StoredStudy& study) {
  const int64_t device_row = WriteDevice(db, study.device);
  return OneInteger(Query(db,
                          "INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '') "
                          "ON CONFLICT (key) DO UPDATE SET basis = excluded.basis RETURNING id",
                          study.key, study.workload_name, study.basis, json(study.sizes).dump(),
                          device_row, study.cache_mode, study.objective));
}

void DeleteStudyIfEmpty(SqlConnection& db, std::optional<int64_t> study_row) {
  Execute(
      db,
      "DELETE FROM studies WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM trials WHERE study_id = ?1)",
      study_row);
}

template <>
StoredStudy FromRow(SQLite::Statement& row) {
  const auto text = [&](const char* name) { return row.getColumn(name).getString(); };
  return {text("key"),
          text("workload_name"),
          text("basis"),
          json::parse(text("sizes")).get<Sizes>(),
          ParseColumn<v1::Device>(row.getColumn("device")),
          static_cast<v1::CacheMode>(row.getColumn("cache_mode").getInt()),
          static_cast<v1::Objective>(row.getColumn("objective").getInt())};
}

std::vector<StoredStudy> ReadStudies(SqlConnection& db, const std::string& workload_name) {
  return All<StoredStudy>(db,
                          "SELECT * FROM studies JOIN devices ON devices.id = device_id "
                          "WHERE workload_name = ? ORDER BY studies.id",
                          workload_name);
}

std::optional<StoredStudy> ReadStudyOfTrial(SqlConnection& db, int64_t trial_id) {
  return First<StoredStudy>(db,
                            "SELECT * FROM studies JOIN devices ON devices.id = device_id "
                            "WHERE studies.id = (SELECT study_id FROM trials WHERE id = ?)",
                            trial_id);
}

std::vector<StoredStudy> ReadPinnedStudies(SqlConnection& db, const std::string& workload_name) {
  return All<StoredStudy>(db,
                          "SELECT * FROM studies JOIN devices ON devices.id = device_id "
                          "WHERE workload_name = ? AND studies.id IN (SELECT study_id FROM pins)",
                          workload_name);
}

std::string ReadReferenceFailure(SqlConnection& db, const std::string& study_key) {
  return First<std::string>(db, "SELECT reference_failure FROM studies WHERE key = ?", study_key)
      .value_or("");
}

void WriteReferenceFailure(SqlConnection& db, int64_t study_row, const std::string& failure) {
  Execute(db, "UPDATE studies SET reference_failure = ? WHERE id = ?", failure, study_row);
}

std::optional<int64_t> FindTrialRow(SqlConnection& db, int64_t study_row,
                                    const std::string& strategy_key, const Params& params) {
  return First<int64_t>(
      db, "SELECT id FROM trials WHERE study_id = ? AND strategy_key = ? AND params = ?", study_row,
      strategy_key, json(params).dump());
}

int64_t InsertTrial(SqlConnection& db, int64_t study_row, const StoredTrial& stored,
                    std::optional<int64_t> new_id) {
  const Params params = stored.params();
  if (const auto known = FindTrialRow(db, study_row, stored.strategy_key, params)) return *known;
  return OneInteger(Query(db,
                          "INSERT INTO trials (id, study_id, strategy, strategy_key, params, "
                          "fleet_status) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                          new_id, study_row, stored.trial.strategy(), stored.strategy_key,
                          json(params).dump(), stored.fleet_status));
}

void WriteTrial(SqlConnection& db, const StoredTrial& stored) {
  const v1::Trial& trial = stored.trial;
  Execute(
      db,
      "UPDATE trials SET status = ?, detail = ?, timeout_ns = ?, build_ns = ?, median_score = ?,"
      " worst_error = ?, worst_error_over_tolerance = ?, fingerprint = ?, end_us = ?,"
      " failed_on = ?, verification = ?, vote = ?, prepare_ns = ?, check_ns = ?, caller_digest = ?"
      " WHERE id = ?",
      trial.status(), trial.detail(), absl::ToInt64Nanoseconds(stored.timeout),
      Nanos(trial.build_time()), stored.median_score,
      If(trial.has_accuracy(), trial.accuracy().worst_error()),
      If(trial.has_accuracy(), trial.accuracy().worst_error_over_tolerance()),
      If(!stored.fingerprint.empty(), json(stored.fingerprint).dump()),
      absl::ToUnixMicros(FromProto(trial.end_time())), If(trial.has_failed_on(), trial.failed_on()),
      If(trial.has_verification(), trial.verification()), stored.vote,
      If(trial.has_prepare_time(), Nanos(trial.prepare_time())),
      If(trial.has_check_time(), Nanos(trial.check_time())), trial.caller_digest(), trial.id());
  const int64_t saved = OneInteger(
      Query(db, "SELECT ifnull(max(position) + 1, 0) FROM samples WHERE trial_id = ?", trial.id()));
  for (int position = static_cast<int>(saved); position < trial.samples_size(); ++position) {
    const v1::Sample& sample = trial.samples(position);
    Execute(db, "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", trial.id(), position,
            sample.job_id(), sample.phase(), sample.round(), Nanos(sample.time()),
            If(sample.has_throttled(), sample.throttled() ? 1 : 0),
            If(sample.has_shared(), sample.shared() ? 1 : 0),
            If(sample.has_joules(), sample.joules()));
  }
}

StoredTrial ReadTrial(SQLite::Statement& row) {
  StoredTrial stored;
  v1::Trial& trial = stored.trial;
  const auto integer = [&](const char* name) { return row.getColumn(name).getInt64(); };
  const auto text = [&](const char* name) { return row.getColumn(name).getString(); };
  trial.set_id(integer("id"));
  stored.SetCandidate(text("strategy"), json::parse(text("params")).get<Params>());
  trial.set_status(static_cast<v1::TrialStatus>(integer("status")));
  trial.set_detail(text("detail"));
  *trial.mutable_build_time() = ToProto(absl::Nanoseconds(integer("build_ns")));
  *trial.mutable_end_time() = ToProto(absl::FromUnixMicros(integer("end_us")));
  if (!row.isColumnNull("prepare_ns"))
    *trial.mutable_prepare_time() = ToProto(absl::Nanoseconds(integer("prepare_ns")));
  if (!row.isColumnNull("check_ns"))
    *trial.mutable_check_time() = ToProto(absl::Nanoseconds(integer("check_ns")));
  trial.set_caller_digest(text("caller_digest"));
  if (!row.isColumnNull("worst_error")) {
    trial.mutable_accuracy()->set_worst_error(row.getColumn("worst_error").getDouble());
    trial.mutable_accuracy()->set_worst_error_over_tolerance(
        row.getColumn("worst_error_over_tolerance").getDouble());
  }
  stored.strategy_key = text("strategy_key");
  stored.timeout = absl::Nanoseconds(integer("timeout_ns"));
  if (!row.isColumnNull("median_score")) {
    stored.median_score = row.getColumn("median_score").getDouble();
  }
  if (!row.isColumnNull("fingerprint")) {
    for (const json& value : json::parse(text("fingerprint"))) {
      stored.fingerprint.push_back(value.is_null() ? NAN : value.get<double>());
    }
  }
  if (!row.isColumnNull("verification"))
    *trial.mutable_verification() = ParseColumn<v1::Verification>(row.getColumn("verification"));
  if (!row.isColumnNull("failed_on"))
    *trial.mutable_failed_on() = ParseColumn<v1::CheckInputs>(row.getColumn("failed_on"));
  if (!row.isColumnNull("vote")) stored.vote = ParseColumn<v1::Vote>(row.getColumn("vote"));
  return stored;
}

std::vector<StoredTrial> ReadTrials(SqlConnection& db, const std::string& study_key,
                                    Samples samples, int64_t after, int limit) {
  std::vector<StoredTrial> trials;
  SQLite::Statement& row =
      Query(db,
            "SELECT * FROM trials WHERE study_id = (SELECT id FROM studies WHERE key = ?) "
            "AND id > ? AND status IS NOT NULL ORDER BY id LIMIT ?",
            study_key, after, limit);
  while (row.executeStep()) {
    trials.push_back(ReadTrial(row));
    if (samples == Samples::kWith) ReadSamples(db, trials.back().trial);
  }
  return trials;
}

std::optional<StoredTrial> ReadFinishedTrial(SqlConnection& db, const std::string& study_key,
                                             int64_t id, Samples samples) {
  if (id < 1) return std::nullopt;
  std::vector<StoredTrial> trials = ReadTrials(db, study_key, samples, id - 1, 1);
  if (trials.empty() || trials[0].trial.id() != id) return std::nullopt;
  return std::move(trials[0]);
}

std::optional<v1::LiveSamples> ReadLive(SqlConnection& db, int64_t trial_id) {
  return First<v1::LiveSamples>(db, "SELECT samples FROM live_samples WHERE trial_id = ?",
                                trial_id);
}

void WriteLive(SqlConnection& db, int64_t trial_id, const v1::LiveSamples& live) {
  Execute(db, "REPLACE INTO live_samples VALUES (?, ?, ?)", trial_id,
          absl::ToUnixMicros(FromProto(live.report_time())), live);
}

bool InsertPromotion(SqlConnection& db, int64_t study_row, const v1::ArchivedPromotion& promotion,
                     Grounds grounds) {
  return Execute(db, "INSERT OR IGNORE INTO promotions VALUES (NULL, ?, ?, ?, ?, ?, 0)", study_row,
                 promotion.order(), promotion.promotion().trial_id(), promotion.promotion(),
                 grounds) > 0;
}

std::vector<v1::ArchivedPromotion> ReadPromotions(SqlConnection& db, const std::string& study_key) {
  std::vector<v1::ArchivedPromotion> promotions;
  SQLite::Statement& row =
      Query(db,
            "SELECT position, promotion FROM promotions "
            "WHERE study_id = (SELECT id FROM studies WHERE key = ?) ORDER BY position",
            study_key);
  while (row.executeStep()) {
    promotions.emplace_back().set_order(row.getColumn(0).getInt64());
    *promotions.back().mutable_promotion() = ParseColumn<v1::Promotion>(row.getColumn(1));
  }
  return promotions;
}

std::optional<int64_t> ReadPin(SqlConnection& db, const std::string& study_key) {
  return First<int64_t>(db, "SELECT trial_id FROM pins JOIN studies ON id = study_id WHERE key = ?",
                        study_key);
}

}  // namespace hone
