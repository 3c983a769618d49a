hone_library(scheduler SOURCES scheduler.cc shared_job.cc USES hone_log hone_tuning)
