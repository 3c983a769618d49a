hone_library(capture
  SOURCES arguments.cc build_options.cc kernel.cc source_analysis.cc workload.cc
  USES hone_session hone_workload)
