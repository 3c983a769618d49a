hone_library(stats SOURCES compare.cc drift.cc race.cc summary.cc USES absl::span absl::time)
