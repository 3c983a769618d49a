add_subdirectory(rpc)
add_subdirectory(cli)
