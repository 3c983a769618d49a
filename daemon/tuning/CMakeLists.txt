hone_library(tuning
  SOURCES answer.cc confirm.cc contenders.cc history.cc job.cc lab.cc profile.cc proposer.cc replay_device.cc
          screen.cc verdict.cc
  USES hone_search hone_stats hone_store hone_workload)
