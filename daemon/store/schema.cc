#include "daemon/store/schema.h"

#include <array>

namespace hone {
namespace {

// Columns that hold an enum hold its number in hone.v1. Moments are Unix times.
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
  registration INTEGER NOT NULL);  -- The highest under a name is what the name means.
CREATE INDEX workloads_by_name ON workloads (name, registration);

CREATE TABLE workload_files (
  workload_id TEXT NOT NULL REFERENCES workloads,
  path TEXT NOT NULL,
  digest TEXT NOT NULL,
  PRIMARY KEY (workload_id, path));

CREATE TABLE studies (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  workload_name TEXT NOT NULL,
  sizes TEXT NOT NULL,  -- A JSON object.
  device_name TEXT NOT NULL,
  driver_version TEXT NOT NULL,
  cache_mode INTEGER NOT NULL);
CREATE INDEX studies_by_workload ON studies (workload_name);

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  study_id INTEGER NOT NULL REFERENCES studies,
  workload_id TEXT NOT NULL,
  seed INTEGER NOT NULL,
  start_us INTEGER NOT NULL,
  outcome TEXT);  -- NULL while it runs.
CREATE INDEX running_jobs ON jobs (id) WHERE outcome IS NULL;

CREATE TABLE trials (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  study_id INTEGER NOT NULL REFERENCES studies,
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
  UNIQUE (study_id, strategy_key, params));
CREATE INDEX trials_by_study ON trials (study_id, id);
CREATE INDEX running_trials ON trials (id) WHERE status IS NULL;

CREATE TABLE samples (
  trial_id INTEGER NOT NULL REFERENCES trials,
  position INTEGER NOT NULL,
  job_id INTEGER NOT NULL,
  phase INTEGER NOT NULL,
  time_ns INTEGER NOT NULL,
  throttled INTEGER,
  PRIMARY KEY (trial_id, position)) WITHOUT ROWID;

-- Each time a job has confirmed a winner.
CREATE TABLE promotions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  study_id INTEGER NOT NULL REFERENCES studies,
  job_id INTEGER NOT NULL REFERENCES jobs,
  trial_id INTEGER NOT NULL REFERENCES trials,
  evidence BLOB NOT NULL);  -- hone.v1.Evidence
CREATE INDEX promotions_by_study ON promotions (study_id);
)sql";

constexpr std::array kMigrations = {kVersion1};

}  // namespace

absl::Span<const char* const> Migrations() { return kMigrations; }

}  // namespace hone
