hone_library(authoring
  SOURCES checked_run.cc comparison.cc repeat_files.cc shrinking.cc testing.cc trying.cc
  USES hone_home hone_tuning)
