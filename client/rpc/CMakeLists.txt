hone_library(rpc SOURCES client.cc USES hone_home hone_stubs hone_workload)
