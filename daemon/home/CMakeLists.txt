hone_library(home SOURCES home.cc USES hone_status)
