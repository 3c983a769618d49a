hone_library(service
  SOURCES catalog.cc device_list.cc handlers.cc server.cc tune_options.cc
  USES hone_scheduler hone_stubs gRPC::grpc++_reflection)
