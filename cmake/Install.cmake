# The installed tree is relocatable: bin/ finds share/hone/ and lib/hone/ relative to itself.

# The build tree has the same shape, with links to the sources.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hone)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/share/hone/kernels SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/examples/row_sums
     ${PROJECT_BINARY_DIR}/share/hone/example SYMBOLIC)

set(programs hone honed hone-worker)
install(DIRECTORY kernels DESTINATION share/hone)
install(DIRECTORY client/examples/row_sums/ DESTINATION share/hone/example)
install(DIRECTORY proto/hone/v1 DESTINATION share/hone/proto/hone)
install(DIRECTORY tests/benchmarks DESTINATION share/hone USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)

if(NOT HONE_BUNDLE)
  install(TARGETS ${programs} DESTINATION bin)
  return()
endif()

# RPATH, unlike RUNPATH, also serves the bundled libraries' own dependencies, and comes before
# LD_LIBRARY_PATH, which on a CUDA host often names another ICD loader.
foreach(program ${programs})
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/hone")
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET libraries DESTINATION bin)
# The C and C++ runtimes must be the host's, which its drivers are built against.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/hone
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
