# The code that the layer and `hone` share, and the parts of the layer that need no OpenCL.
hone_library(session
  SOURCES code_filter.cc datasets.cc file_io.cc grading.cc layer_session.cc memory_search.cc
          options.cc records.cc sources.cc wait_accounting.cc)

# The layer runs inside other people's programs. It exports only its entry points, and needs only the
# C library, so that it cannot clash with what they bring. It is never unloaded, since a driver may
# still hold its callbacks.
add_library(hone_layer MODULE arguments.cc binaries.cc capture.cc device_timing.cc entry.cc
                              host_copies.cc images.cc kernels.cc launch.cc programs.cc queues.cc
                              waits.cc)
target_include_directories(hone_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(hone_layer PRIVATE hone_session ${CMAKE_DL_LIBS})
target_link_options(hone_layer PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete,--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(hone_layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hone
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS hone_layer DESTINATION lib/hone COMPONENT runtime)

# An empty library, never installed. It makes the adapter depend on this name, which `hone` then
# links to the host's loader.
file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(hone_host_loader SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
set_target_properties(hone_host_loader PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(hone_adapter MODULE adapter.cc)
target_include_directories(hone_adapter PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(hone_adapter SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(hone_adapter PRIVATE -Wl,--push-state,--no-as-needed hone_host_loader -Wl,--pop-state
                      ${CMAKE_DL_LIBS})
target_link_options(hone_adapter PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:-z,nodelete,--gc-sections,--exclude-libs,ALL,-soname,libOpenCL.so.1
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/adapter.map)
set_target_properties(hone_adapter PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hone SKIP_BUILD_RPATH ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/adapter.map)
install(TARGETS hone_adapter DESTINATION lib/hone COMPONENT runtime)
