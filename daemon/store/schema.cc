#include "daemon/store/schema.h"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <array>
#include <string>

#include "core/workload/device_identity.h"

namespace hone {
namespace {

// A column that holds an enum holds its number in hone.v1. A column of dates holds Unix times.
constexpr const char* kVersion1 = R"sql(
-- The contents of workloads' files, each stored once, in pieces.
CREATE TABLE contents (
  digest TEXT NOT NULL,
  piece INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (digest, piece));

CREATE TABLE workloads (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  manifest_path TEXT NOT NULL,
  summary BLOB NOT NULL,  -- hone.v1.Workload
  registration INTEGER NOT NULL,  -- The highest under a name is what the name means.
  used_us INTEGER NOT NULL);  -- When it was last registered, replaced or asked for, to within a day.
CREATE INDEX workloads_by_name ON workloads (name, registration);

CREATE TABLE workload_files (
  workload_id TEXT NOT NULL REFERENCES workloads ON DELETE CASCADE,
  path TEXT NOT NULL,
  digest TEXT NOT NULL,
  PRIMARY KEY (workload_id, path));

-- A device model under one driver.
CREATE TABLE devices (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  platform TEXT NOT NULL,
  driver_version TEXT NOT NULL,
  device BLOB NOT NULL,  -- hone.v1.Device, without its index.
  UNIQUE (name, platform, driver_version));

CREATE TABLE studies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key TEXT NOT NULL UNIQUE,
  workload_name TEXT NOT NULL,
  basis TEXT NOT NULL,
  sizes TEXT NOT NULL,  -- A JSON object.
  device_id INTEGER NOT NULL REFERENCES devices,
  cache_mode INTEGER NOT NULL,
  objective INTEGER NOT NULL);
CREATE INDEX studies_by_workload ON studies (workload_name);

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  end_us INTEGER,  -- NULL while it is queued or running.
  job BLOB NOT NULL);  -- hone.v1.Job
CREATE INDEX jobs_by_end ON jobs (end_us);

CREATE TABLE trials (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  study_id INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  strategy TEXT NOT NULL,
  strategy_key TEXT NOT NULL,
  params TEXT NOT NULL,  -- A JSON object with sorted keys.
  status INTEGER,  -- NULL from its start until it ends.
  detail TEXT NOT NULL DEFAULT '',
  timeout_ns INTEGER,
  build_ns INTEGER,
  median_ns INTEGER,
  worst_error REAL,
  worst_error_over_tolerance REAL,
  fingerprint TEXT,  -- A JSON array: some of a wrong output.
  end_us INTEGER,
  retired_us INTEGER,  -- Since when no stored version of the workload has had a use for it.
  UNIQUE (study_id, strategy_key, params));
CREATE INDEX trials_by_study ON trials (study_id, id);
CREATE INDEX running_trials ON trials (id) WHERE status IS NULL;

CREATE TABLE samples (
  trial_id INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  position INTEGER NOT NULL,
  job_id INTEGER NOT NULL,
  phase INTEGER NOT NULL,
  round INTEGER NOT NULL,
  time_ns INTEGER NOT NULL,
  throttled INTEGER,
  shared INTEGER,
  joules REAL,
  PRIMARY KEY (trial_id, position)) WITHOUT ROWID;

CREATE TABLE live_samples (
  trial_id INTEGER PRIMARY KEY REFERENCES trials ON DELETE CASCADE,
  report_us INTEGER NOT NULL,
  samples BLOB NOT NULL);  -- hone.v1.LiveSamples

-- Each time a job has confirmed a winner.
CREATE TABLE promotions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  study_id INTEGER NOT NULL,
  position INTEGER NOT NULL,  -- As hone.v1.ArchivedPromotion.order.
  trial_id INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  promotion BLOB NOT NULL,  -- hone.v1.Promotion
  UNIQUE (study_id, position));
CREATE INDEX promotions_by_trial ON promotions (trial_id);

CREATE TABLE explanations (
  trial_id INTEGER PRIMARY KEY REFERENCES trials ON DELETE CASCADE,
  explanation BLOB NOT NULL);  -- hone.v1.Explanation

CREATE TABLE peaks (
  device_id INTEGER PRIMARY KEY REFERENCES devices,
  peaks BLOB NOT NULL);  -- hone.v1.DevicePeaks

CREATE TABLE device_totals (
  device_id INTEGER NOT NULL REFERENCES devices,
  position INTEGER NOT NULL,  -- Its index, which tells two of one model apart.
  stats BLOB NOT NULL,  -- hone.v1.DeviceStats
  PRIMARY KEY (device_id, position));

CREATE TABLE pins (
  study_id INTEGER PRIMARY KEY REFERENCES studies,
  trial_id INTEGER NOT NULL UNIQUE REFERENCES trials);
)sql";

// The rows that are not marked as sent are the fleet's outbox, so a result is queued for sending in
// the same transaction that stores it.
constexpr const char* kVersion2 = R"sql(
ALTER TABLE trials ADD COLUMN fleet_status INTEGER;  -- The status that the fleet knows it by.
CREATE INDEX unsent_trials ON trials (id) WHERE status NOT NULL AND status IS NOT fleet_status;

ALTER TABLE promotions ADD COLUMN grounds INTEGER NOT NULL DEFAULT 0;  -- hone::Grounds
ALTER TABLE promotions ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX unsent_promotions ON promotions (id) WHERE NOT sent;

-- The stream that those marks refer to, if there has been one.
CREATE TABLE fleet (stream TEXT NOT NULL);
)sql";

constexpr const char* kVersion3 = R"sql(
ALTER TABLE trials ADD COLUMN verification BLOB;  -- hone.v1.Verification
ALTER TABLE trials ADD COLUMN vote BLOB;  -- hone.v1.Vote
ALTER TABLE trials ADD COLUMN prepare_ns INTEGER;
ALTER TABLE trials ADD COLUMN check_ns INTEGER;
ALTER TABLE trials ADD COLUMN failed_on BLOB;  -- hone.v1.CheckInputs
ALTER TABLE trials ADD COLUMN caller_digest TEXT NOT NULL DEFAULT '';
CREATE INDEX race_check_failures ON trials (strategy_key)
  WHERE status = 7 OR (status > 1 AND verification NOT NULL);

ALTER TABLE studies ADD COLUMN reference_failure TEXT NOT NULL DEFAULT '';

-- Whether its name has ever meant it. If not, it is known by its id alone.
ALTER TABLE workloads ADD COLUMN named INTEGER NOT NULL DEFAULT 1;

-- Devices of one name are told apart. What is stored goes to the variant that is on record.
CREATE TABLE device_variants (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  platform TEXT NOT NULL,
  driver_version TEXT NOT NULL,
  variant TEXT NOT NULL,  -- hone::VariantOf()
  device BLOB NOT NULL,  -- hone.v1.Device, without its index.
  UNIQUE (name, platform, driver_version, variant));
INSERT INTO device_variants
  SELECT id, name, platform, driver_version, variant_of(device), device FROM devices;
DROP TABLE devices;
ALTER TABLE device_variants RENAME TO devices;
UPDATE studies SET key = variant_key(key, device) FROM devices WHERE devices.id = device_id;

-- A score is now in its objective's own unit. An energy (objective 3) was the time in which 100 W
-- use it.
ALTER TABLE trials ADD COLUMN median_score REAL;
UPDATE trials SET median_score = median_ns / iif(objective = 3, 1e7, 1e9)
  FROM studies WHERE studies.id = study_id;
ALTER TABLE trials DROP COLUMN median_ns;

-- For one version of a workload, what is known of all the studies that differ only in their sizes.
CREATE TABLE ranges (
  id INTEGER PRIMARY KEY AUTOINCREMENT,  -- The range that was written last has the highest.
  workload_name TEXT NOT NULL,
  workload_id TEXT NOT NULL,
  basis TEXT NOT NULL,
  device_id INTEGER NOT NULL REFERENCES devices,
  cache_mode INTEGER NOT NULL,
  objective INTEGER NOT NULL,
  portfolio BLOB,  -- hone.v1.Portfolio
  timings BLOB NOT NULL,  -- hone.v1.RangeTimings
  UNIQUE (basis, device_id, cache_mode, objective, workload_id));
)sql";

constexpr std::array kMigrations = {kVersion1, kVersion2, kVersion3};

std::string BytesOf(sqlite3_value* value) {
  const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_value_bytes(value));
}

// Implements the SQL functions variant_of(device) and variant_key(shared_key, device).
void CallWithDevice(sqlite3_context* call, int count, sqlite3_value** arguments) {
  v1::Device device;
  if (!device.ParseFromString(BytesOf(arguments[count - 1]))) {
    return sqlite3_result_error_code(call, SQLITE_CORRUPT);
  }
  const std::string text =
      count == 1 ? VariantOf(device) : VariantKey(BytesOf(arguments[0]), device);
  sqlite3_result_text(call, text.data(), static_cast<int>(text.size()), SQLITE_TRANSIENT);
}

}  // namespace

void DefineMigrationFunctions(SQLite::Database& connection) {
  connection.createFunction("variant_of", 1, true, nullptr, CallWithDevice);
  connection.createFunction("variant_key", 2, true, nullptr, CallWithDevice);
}

absl::Span<const char* const> Migrations() { return kMigrations; }

}  // namespace hone
