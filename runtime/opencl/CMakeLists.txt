hone_embed(calibrate.cl kCalibrateSource hone/opencl/calibrate_source.h)
hone_embed(inspect.cl kInspectSource hone/opencl/inspect_source.h)

hone_library(opencl
  SOURCES api.cc backend.cc calibration.cc compiler.cc description.cc device.cc diagnosis.cc
          first_launch.cc images.cc inspector.cc named_types.cc queue.cc retarget.cc signature.cc
  USES hone_runtime OpenCL::OpenCL ${CMAKE_DL_LIBS})
