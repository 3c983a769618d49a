hone_library(access
  SOURCES connection_filter.cc endpoints.cc call_authorizer.cc listener.cc sandbox.cc
  USES absl::synchronization hone_messages hone_settings)
