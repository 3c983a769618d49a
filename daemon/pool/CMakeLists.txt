hone_library(pool
  SOURCES build_pool.cc builder_roster.cc check_data.cc counter.cc deadline.cc decoys.cc
          device_workers.cc driver_cache.cc driver_list.cc process.cc race_check.cc replies.cc
          sharing_sensor.cc tenants.cc worker.cc worker_device.cc worker_device_provider.cc
          worker_inputs.cc worker_setup.cc worker_stages.cc
  USES hone_access absl::cleanup hone_scheduler)
