hone_library(home SOURCES home.cc private_files.cc USES hone_workload)
