hone_library(capture
  SOURCES arguments.cc build_options.cc datasets.cc kernel.cc overlaps.cc source_analysis.cc
          source_tokens.cc workload.cc
  USES hone_session hone_workload)
