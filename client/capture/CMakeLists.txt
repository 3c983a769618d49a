hone_library(capture
  SOURCES arguments.cc build_options.cc code.cc definitions.cc kernel.cc workload.cc
  USES hone_session hone_workload)
