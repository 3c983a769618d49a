hone_library(tuning
  SOURCES answer.cc blame.cc build_queue.cc caller_change.cc check.cc confirm.cc contenders.cc decision.cc failures.cc gate.cc
          history.cc job.cc live.cc options.cc profile.cc proposer.cc screen.cc
          trial_recorder.cc verification.cc votes.cc winner.cc
  USES hone_search hone_stats hone_store hone_workload)
