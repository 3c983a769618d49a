hone_library(pool
  SOURCES build_pool.cc caller_data.cc callers.cc check_data.cc
          deadline.cc decoys.cc device_finder.cc driver_cache.cc early_race_checks.cc
          host_limits.cc process.cc race_checker.cc replies.cc sanitized_workers.cc sanitizer.cc
          sanitizer_report.cc sharing_sensor.cc simulator.cc study_loader.cc worker.cc
          worker_device.cc worker_device_provider.cc worker_setup.cc
  USES hone_access absl::cleanup hone_nvrtc_search hone_scheduler)
