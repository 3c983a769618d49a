hone_library(pool
  SOURCES build_pool.cc crew.cc driver_cache.cc process.cc worker.cc worker_device.cc
  USES hone_channel absl::cleanup hone_log hone_tuning)
