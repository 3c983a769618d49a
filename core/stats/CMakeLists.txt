hone_library(stats
  SOURCES compare.cc drift.cc elimination.cc power.cc summary.cc
  USES absl::span absl::time)
