hone_library(store
  SOURCES database.cc results.cc schema.cc workloads.cc
  USES hone_workload absl::time SQLiteCpp SQLite::SQLite3 nlohmann_json::nlohmann_json)
