hone_library(stats SOURCES compare.cc drift.cc power.cc race.cc summary.cc USES absl::span absl::time)
