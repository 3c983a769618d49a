hone_library(exchange
  SOURCES json.cc t1.cc t1_arguments.cc t1_draft.cc t1_launch.cc t1_space.cc toml.cc
  USES hone_expr nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
