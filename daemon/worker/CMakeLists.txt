file(READ inspect.cl inspect_source)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inspect.cl)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/hone/worker/inspect_source.h @ONLY
     CONTENT "inline constexpr const char* kInspectSource = R\"cl(@inspect_source@)cl\";\n")

# libhone launches plans with this too.
hone_library(opencl SOURCES opencl.cc USES hone_workload OpenCL::OpenCL)

hone_program(hone-worker
  SOURCES bench.cc devices.cc guarded_buffer.cc inspector.cc main.cc nvml.cc primer.cc
          program.cc handler.cc signature.cc study_buffer.cc throttle.cc
  USES hone_channel hone_opencl ${CMAKE_DL_LIBS})
