# The installed tree is relocatable: bin/ finds share/hone/ and lib/hone/ relative to itself.

# The build tree has the same shape, with links to the sources.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hone)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/hone/kernels SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/examples/row_sums
     ${PROJECT_BINARY_DIR}/share/hone/example SYMBOLIC)

install(DIRECTORY kernels DESTINATION share/hone)
install(DIRECTORY client/examples/row_sums/ DESTINATION share/hone/example)
install(DIRECTORY proto/hone/v1 DESTINATION share/hone/proto/hone)
install(DIRECTORY tests/benchmarks DESTINATION share/hone USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE PATTERN *.cc EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(FILES client/examples/sgemm_loop.cc client/examples/sgemm_loop.py
        DESTINATION share/hone/clients)
install(DIRECTORY client/cpp/include/ DESTINATION include)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(HoneConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/HoneConfig.cmake ${PROJECT_BINARY_DIR}/HoneConfigVersion.cmake
        DESTINATION lib/cmake/Hone)
install(EXPORT HoneTargets NAMESPACE Hone:: DESTINATION lib/cmake/Hone)

set(programs hone honed hone-worker)
set(demonstrations sgemm_loop cached_lookup query_load)
set_target_properties(${demonstrations} PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib")
add_custom_target(hone_installed DEPENDS ${programs} ${demonstrations})

set(dependencies "")
if(HONE_BUNDLE)
  set(dependencies RUNTIME_DEPENDENCY_SET libraries)
  # RPATH, unlike RUNPATH, also serves the bundled libraries' own dependencies, and comes before
  # LD_LIBRARY_PATH, which on a CUDA host often names another ICD loader.
  set_property(TARGET ${programs} PROPERTY INSTALL_RPATH "$ORIGIN/../lib/hone")
  set_property(TARGET libhone PROPERTY INSTALL_RPATH "$ORIGIN/hone")
  set_property(TARGET ${demonstrations} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../lib/hone")
  set_property(TARGET ${programs} ${demonstrations} libhone APPEND PROPERTY LINK_OPTIONS
               LINKER:--disable-new-dtags)
endif()
install(TARGETS ${programs} ${dependencies} DESTINATION bin)
if(HONE_HAS_COUNTER AND NOT HONE_BUNDLE)  # Oclgrind and LLVM would add 160 MB to a bundle.
  install(TARGETS hone-counter DESTINATION bin)
endif()
install(TARGETS libhone EXPORT HoneTargets ${dependencies} DESTINATION lib)
install(TARGETS ${demonstrations} DESTINATION libexec/hone)
if(HONE_BUNDLE)
  # The C and C++ runtimes must be the host's, which its drivers are built against.
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/hone
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
endif()
