add_subdirectory(rpc)
add_subdirectory(report)
add_subdirectory(cli)
add_subdirectory(cpp)
add_subdirectory(python)

hone_client_program(sgemm_loop examples/sgemm_loop.cc)
