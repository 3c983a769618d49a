hone_library(scheduler
  SOURCES scheduler_state.cc demand.cc dispatcher.cc job_queue.cc scheduled_device.cc scheduler.cc
          shared_job.cc
  USES hone_explain)
