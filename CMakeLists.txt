cmake_minimum_required(VERSION 3.25)
project(Hone VERSION 0.2.0 DESCRIPTION "An adaptive autotuning daemon for OpenCL and CUDA" LANGUAGES C CXX)

option(HONE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HONE_BUNDLE "Install the shared libraries and the ICD loader beside the programs" OFF)
option(HONE_COUNTER "Build hone-counter, the race checker, which needs Oclgrind and LLVM 14" ON)
option(HONE_FLEET "Build fleet mode, which needs libnats" ON)
option(HONE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HONE_WERROR "Treat warnings as errors" OFF)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(runtime)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(tests/benchmarks)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
else()
  # An application that builds only its own target still gets the daemon that libhone starts.
  add_dependencies(libhone hone honed hone-worker)
endif()

if(HONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
