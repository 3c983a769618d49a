hone_library(objective SOURCES objective.cc USES hone_messages hone_stats)
