# Each folder links only to folders above it in this list.
add_subdirectory(base)
add_subdirectory(expr)
add_subdirectory(exchange)
add_subdirectory(stats)
add_subdirectory(space)
add_subdirectory(search)
add_subdirectory(workload)
add_subdirectory(header)
