# The race checker binds plans too, and runs them without a back end.
hone_library(bound_plan SOURCES bound_plan.cc USES hone_workload absl::inlined_vector absl::int128)
hone_library(runtime
  SOURCES combined_backend.cc copy_pool.cc module_cache.cc pipeline.cc plan_runner.cc stopwatch.cc
  USES hone_bound_plan absl::cleanup absl::synchronization)

add_subdirectory(cuda)
add_subdirectory(opencl)
