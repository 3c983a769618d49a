# All of libhone but its entry points.
hone_library(client
  SOURCES attachment.cc background_call.cc bindings.cc client_impl.cc constants.cc daemon_link.cc
          executable.cc explanation.cc
          plain_json.cc plan_chooser.cc queue_cache.cc refresher.cc served_study.cc starter.cc
          study_cache.cc trusted_ranges.cc
  USES hone_cuda hone_opencl hone_rpc hone_selector absl::hash nlohmann_json::nlohmann_json
       ${CMAKE_DL_LIBS})
target_include_directories(hone_client PUBLIC include)

# The target "hone" is the command line.
add_library(libhone SHARED client.cc python_api.cc)
add_library(Hone::hone ALIAS libhone)
target_include_directories(libhone PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:include>)
target_compile_features(libhone PUBLIC cxx_std_17)
target_link_libraries(libhone PUBLIC OpenCL::OpenCL PRIVATE hone_client)
target_link_options(libhone PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# In the build tree as in an installed one, it finds the command line at ../bin/hone.
set_target_properties(libhone PROPERTIES
  OUTPUT_NAME hone EXPORT_NAME hone SOVERSION 2 VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(hone_client PUBLIC CL_TARGET_OPENCL_VERSION=120)
