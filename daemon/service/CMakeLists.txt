hone_library(service
  SOURCES answers.cc catalog.cc device_list.cc handlers.cc janitor.cc profiler.cc queries.cc server.cc
          shipping.cc streams.cc
  USES absl::flat_hash_map hone_header hone_pool hone_stubs gRPC::grpc++_reflection)
