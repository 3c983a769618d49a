hone_embed(calibrate.cu kCalibrateSource hone/cuda/calibrate_source.h)
hone_embed(inspect.cu kInspectSource hone/cuda/inspect_source.h)
hone_embed(prelude.cu kPreludeSource hone/cuda/prelude_source.h)

hone_library(cuda
  SOURCES backend.cc binary_compiler.cc calibration.cc context.cc device.cc driver.cc gate.cc
          inspector.cc kernel.cc launch_checks.cc module.cc nvrtc.cc queue.cc standard_headers.cc
          tensor_map.cc translation_unit.cc
  USES hone_nvrtc_search hone_runtime ${CMAKE_DL_LIBS})
