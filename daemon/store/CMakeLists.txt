hone_library(store
  SOURCES archive_file.cc backup.cc database.cc explanations.cc export.cc fleet_store.cc
          import.cc jobs.cc range_rows.cc ranges.cc results.cc retention.cc rows.cc schema.cc versions.cc winner_index.cc
          workloads.cc
  USES hone_objective hone_range absl::cleanup absl::flat_hash_set absl::time SQLiteCpp
       SQLite::SQLite3 nlohmann_json::nlohmann_json)
