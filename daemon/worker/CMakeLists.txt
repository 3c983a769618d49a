# Embeds NAME.cl as the constant of the header hone/worker/NAME_source.h.
function(hone_embed_kernel name constant)
  file(READ ${name}.cl source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cl)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/hone/worker/${name}_source.h @ONLY
       CONTENT "inline constexpr const char* @constant@ = R\"cl(@source@)cl\";\n")
endfunction()
hone_embed_kernel(calibrate kCalibrateSource)
hone_embed_kernel(inspect kInspectSource)

# libhone launches plans with this too.
hone_library(opencl SOURCES copy_pool.cc opencl.cc pipeline.cc USES hone_workload OpenCL::OpenCL)

hone_program(hone-worker
  SOURCES bench.cc calibration.cc devices.cc diagnosis.cc energy.cc guarded_band.cc guarded_buffer.cc
          host_bench.cc host_buffer.cc inspector.cc judge.cc main.cc named_types.cc nvml.cc primer.cc
          program.cc handler.cc signature.cc stopwatch.cc study_buffer.cc throttle.cc tolerance.cc
  USES hone_opencl hone_stats ${CMAKE_DL_LIBS})
