hone_library(stats SOURCES compare.cc race.cc summary.cc USES absl::span absl::time)
