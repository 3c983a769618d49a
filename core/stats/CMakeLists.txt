hone_library(stats SOURCES compare.cc drift.cc power.cc elimination.cc summary.cc USES absl::span absl::time)
