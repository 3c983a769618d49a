hone_library(rpc SOURCES address.cc client.cc route.cc USES hone_home hone_stubs hone_workload)
