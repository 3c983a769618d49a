hone_library(pool
  SOURCES build_pool.cc counter.cc device_workers.cc deadline.cc decoys.cc driver_cache.cc driver_list.cc process.cc
          race_check.cc replies.cc builder_roster.cc sharing_sensor.cc tenants.cc worker.cc
          worker_device.cc worker_inputs.cc worker_setup.cc worker_stages.cc worker_device_provider.cc
  USES hone_access absl::cleanup hone_scheduler)
