hone_library(channel SOURCES channel.cc USES hone_status hone_messages)
