# find_package(Hone) gives the target Hone::hone, which brings OpenCL with it.

include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
include(${CMAKE_CURRENT_LIST_DIR}/HoneTargets.cmake)
