# The installed tree is relocatable: bin/ finds share/hone/ and lib/hone/ relative to itself.
#
#   runtime            the programs, libhone, the built-in workloads, the docs
#   counter            the race checker
#   benchmarks         tests/benchmarks, to run on another host
#   libraries          the shared libraries that those need; only in a bundle or a tarball
#   counter_libraries  Oclgrind and its LLVM; only there and in the race checker's wheel

# The build tree has the same shape, with links to the sources.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hone)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/hone/kernels SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/daemon/authoring/repeat.py
     ${PROJECT_BINARY_DIR}/share/hone/repeat.py SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/examples/row_sums
     ${PROJECT_BINARY_DIR}/share/hone/example SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/examples/row_sums_cuda
     ${PROJECT_BINARY_DIR}/share/hone/example_cuda SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/packaging/completion
     ${PROJECT_BINARY_DIR}/share/hone/completion SYMBOLIC)

install(DIRECTORY kernels packaging/completion DESTINATION share/hone)
install(FILES daemon/authoring/repeat.py DESTINATION share/hone)
install(DIRECTORY client/examples/row_sums/ DESTINATION share/hone/example)
install(DIRECTORY client/examples/row_sums_cuda/ DESTINATION share/hone/example_cuda)
install(DIRECTORY proto/hone/v1 DESTINATION share/hone/proto/hone)
install(DIRECTORY tests/benchmarks DESTINATION share/hone COMPONENT benchmarks
        USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE PATTERN fault_injector.c EXCLUDE PATTERN *.cc EXCLUDE
        PATTERN CMakeLists.txt EXCLUDE)
install(FILES client/examples/conjugate_gradients.py client/examples/feed_forward.py
              client/examples/sgemm_loop.cc client/examples/sgemm_loop.py
        DESTINATION share/hone/clients)
install(DIRECTORY client/cpp/include/ DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/hone)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(HoneConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/HoneConfig.cmake ${PROJECT_BINARY_DIR}/HoneConfigVersion.cmake
        DESTINATION lib/cmake/Hone)
install(EXPORT HoneTargets NAMESPACE Hone:: DESTINATION lib/cmake/Hone)

# hone_search_path(TARGETS target... PATHS path...) says where the targets find their libraries, in
# the build tree as in an installed one. RPATH, unlike RUNPATH, also serves the bundled libraries'
# own dependencies, and comes before LD_LIBRARY_PATH, which on a CUDA host often names another ICD
# loader.
function(hone_search_path)
  cmake_parse_arguments(arg "" "" "TARGETS;PATHS" ${ARGN})
  list(TRANSFORM arg_PATHS PREPEND "$ORIGIN/")
  set_target_properties(${arg_TARGETS} PROPERTIES
    INSTALL_RPATH "${arg_PATHS}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  set_property(TARGET ${arg_TARGETS} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
endfunction()

set(programs hone honed hone-worker)
if(HONE_HAS_COUNTER)
  set(counter hone-counter)
endif()
set(benchmarks cached_lookup operation_calls query_load)
hone_search_path(TARGETS ${programs} ${counter} PATHS ../lib/hone)
hone_search_path(TARGETS libhone PATHS hone)
hone_search_path(TARGETS sgemm_loop ${benchmarks} PATHS ../../lib ../../lib/hone)
add_custom_target(hone_programs DEPENDS ${programs} ${counter} sgemm_loop)
add_custom_target(hone_installed DEPENDS hone_programs ${benchmarks} plain_app fault_injector)

if(NOT CMAKE_CROSSCOMPILING)  # CMake cannot list another machine's libraries.
  set(dependencies RUNTIME_DEPENDENCY_SET libraries)
endif()
if(NOT HONE_BUNDLE)
  set(libraries_choice EXCLUDE_FROM_ALL)
endif()

install(TARGETS ${programs} ${dependencies} DESTINATION bin)
if(counter)
  install(TARGETS ${counter} ${dependencies} DESTINATION bin COMPONENT counter)
endif()
install(TARGETS libhone EXPORT HoneTargets ${dependencies} DESTINATION lib)
install(TARGETS sgemm_loop DESTINATION libexec/hone)
install(TARGETS ${benchmarks} DESTINATION libexec/hone COMPONENT benchmarks)
if(dependencies)
  set(bundled COMPONENT libraries ${libraries_choice})
  # The C and C++ runtimes must be the host's, which its drivers are built against.
  install(${dependencies} DESTINATION lib/hone ${bundled}
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so"
                              "^libLLVM" "^liboclgrind")
  if(HONE_HAS_COUNTER AND (HONE_BUNDLE OR PROJECT_IS_TOP_LEVEL))
    include(cmake/BundledLlvm.cmake)
    add_dependencies(hone_installed hone_llvm)
    # Excluding Oclgrind above also excludes the libraries that only it needs.
    foreach(name libreadline.so.8 libtinfo.so.6)
      find_library(HONE_${name} ${name} REQUIRED)
      file(REAL_PATH ${HONE_${name}} file)
      install(FILES ${file} DESTINATION lib/hone RENAME ${name} ${bundled})
    endforeach()
    set(bundled COMPONENT counter_libraries ${libraries_choice})
    install(TARGETS hone_llvm DESTINATION lib/hone ${bundled})
    install(FILES ${OCLGRIND_LIBRARY} DESTINATION lib/hone ${bundled})
    # Oclgrind looks for its OpenCL C headers beside its library.
    cmake_path(GET OCLGRIND_LIBRARY PARENT_PATH oclgrind_folder)
    install(DIRECTORY ${oclgrind_folder}/oclgrind DESTINATION lib/hone ${bundled}
            PATTERN *-32.pch EXCLUDE)
  endif()
endif()
