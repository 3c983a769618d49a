hone_library(rpc SOURCES address.cc client.cc local_workload.cc
  USES hone_home hone_messages hone_workload gRPC::grpc++)
