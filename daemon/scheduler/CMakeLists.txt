hone_library(scheduler
  SOURCES dispatcher.cc job_queue.cc scheduler.cc scheduler_state.cc shared_job.cc
  USES hone_explain)
