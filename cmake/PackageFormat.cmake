# CPack reads this once for each format. A .deb depends on the libraries that a tarball carries.

if(CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND CPACK_COMPONENTS_ALL system)
else()
  list(APPEND CPACK_COMPONENTS_ALL libraries counter_libraries benchmarks)
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
