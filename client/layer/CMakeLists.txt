# What the layer and `hone` share.
hone_library(session SOURCES records.cc session.cc)

# The layer runs inside other people's programs. It exports only its entry points, and needs only the
# C library, so that it cannot clash with what they bring. It is never unloaded, since a driver may
# still hold its callbacks.
add_library(hone_layer MODULE
  buffers.cc capture.cc entry.cc kernels.cc launch.cc queues.cc signature.cc sites.cc stopwatch.cc
  waits.cc)
target_include_directories(hone_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(hone_layer PRIVATE hone_session ${CMAKE_DL_LIBS})
target_link_options(hone_layer PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete,--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hone_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hone
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS hone_layer DESTINATION lib/hone COMPONENT runtime)
