hone_library(service
  SOURCES answers.cc catalog.cc device_list.cc doctor.cc handlers.cc janitor.cc metrics.cc status_reporter.cc
          profiler.cc queries.cc query_pool.cc server.cc service.cc shipped.cc shipping.cc streams.cc
  USES absl::flat_hash_map hone_header hone_pool hone_stubs gRPC::grpc++_reflection
       PkgConfig::prometheus)
