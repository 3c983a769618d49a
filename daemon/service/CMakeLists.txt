hone_library(service
  SOURCES answer_cache.cc archived_version.cc authoring_calls.cc binaries.cc catalog.cc
          device_list.cc doctor.cc export_handlers.cc exported_plans.cc
          handlers.cc metrics.cc queries.cc range_calls.cc server.cc service.cc status_reporter.cc
          stream_limiter.cc
  USES absl::flat_hash_map Boost::headers hone_authoring hone_header hone_pool hone_stubs gRPC::grpc++_reflection
       PkgConfig::prometheus)
