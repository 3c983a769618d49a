add_executable(query_load query_load.cc)
target_link_libraries(query_load PRIVATE hone_home hone_stats hone_store hone_stubs)
set_target_properties(query_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)

hone_client_program(cached_lookup cached_lookup.cc)
