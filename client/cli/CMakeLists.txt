file(GLOB sources CONFIGURE_DEPENDS *.cc)
hone_program(hone SOURCES ${sources}
  USES hone_cuda hone_objective hone_range hone_report hone_rpc hone_supervisor CLI11::CLI11
       nlohmann_json::nlohmann_json)
