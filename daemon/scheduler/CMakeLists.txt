hone_library(scheduler
  SOURCES dispatcher.cc job_queue.cc scheduler.cc scheduler_state.cc shared_job.cc waiting_clients.cc
  USES hone_explain hone_range_job)
