hone_library(log SOURCES log.cc USES absl::time nlohmann_json::nlohmann_json)
