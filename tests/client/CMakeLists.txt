# An application of its own, which the tests build against an installed Hone.
cmake_minimum_required(VERSION 3.16)
project(Application LANGUAGES CXX)

find_package(Hone 0.1 REQUIRED)
add_executable(application application.cc)
target_link_libraries(application PRIVATE Hone::hone)
