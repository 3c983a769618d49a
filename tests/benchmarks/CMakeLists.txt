add_executable(query_load query_load.cc)
target_link_libraries(query_load PRIVATE hone_home hone_stats hone_store hone_stubs)
set_target_properties(query_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)

hone_client_program(cached_lookup cached_lookup.cc)
hone_client_program(operation_calls operation_calls.cc)

# It has no search path of its own, so that it gets the host's ICD loader as any program does.
add_executable(plain_app plain_app.cc)
target_link_libraries(plain_app PRIVATE OpenCL::OpenCL)
set_target_properties(plain_app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)
install(TARGETS plain_app DESTINATION libexec/hone COMPONENT benchmarks)

if(HONE_FLEET)
  add_executable(fleet_replay fleet_replay.cc)
  target_link_libraries(fleet_replay PRIVATE hone_fleet)
  target_compile_options(fleet_replay PRIVATE -O0)  # The time goes to the libraries.
  set_target_properties(fleet_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)
endif()

add_library(fault_injector MODULE fault_injector.c)
target_link_libraries(fault_injector PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(fault_injector PRIVATE ${OpenCL_INCLUDE_DIRS})
set_target_properties(fault_injector PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)
install(TARGETS fault_injector DESTINATION libexec/hone COMPONENT benchmarks)
