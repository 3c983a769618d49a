hone_library(worker
  SOURCES arranged_outputs.cc device_buffer.cc device_context.cc device_harness.cc energy.cc error_places.cc guarded_band.cc
          guarded_buffer.cc handler.cc host_buffer.cc host_harness.cc nvml.cc output_checker.cc
          prepared_buffers.cc loaded_plan.cc row_order.cc self_test.cc study_outputs.cc throttle.cc tolerance.cc under_tool.cc
  USES hone_objective hone_runtime hone_stats absl::hash ${CMAKE_DL_LIBS})

hone_program(hone-worker SOURCES main.cc USES hone_cuda hone_opencl hone_worker)
