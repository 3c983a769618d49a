# How Hone's libraries and programs are compiled.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Protobuf's, Abseil's and GoogleTest's headers cost more than most of Hone's own files, so each
# target compiles as one unit. Names in anonymous namespaces must differ within a folder.
option(HONE_UNITY "Compile each library as one unit" ON)
set(CMAKE_UNITY_BUILD ${HONE_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(HONE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional, wrongly.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
else()
  # Clang 19 warns of a deprecated call inside libstdc++ 12's own std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  add_compile_options(-Wthread-safety)
endif()
if(HONE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# hone_instrument(NAME) has hone_NAME report its branches to the fuzzers, where that is worth what it
# costs the unit tests, which share their build.
function(hone_instrument name)
  if(name STREQUAL "messages")  # Generated, and slow to optimize.
    target_compile_options(hone_${name} PRIVATE -O0)
  elseif(name STREQUAL "stats")  # Reads no input, and is most of what a replayed job runs.
    target_compile_options(hone_${name} PRIVATE -O2)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(hone_${name} PRIVATE -fsanitize=fuzzer-no-link)
    if(name MATCHES "^(expr|space|search)$")  # Their inner loops are mostly comparisons.
      target_compile_options(hone_${name} PRIVATE -fno-sanitize-coverage=trace-cmp)
    endif()
  endif()
endfunction()

# hone_library(NAME SOURCES file... [USES target...]) defines the static library hone_NAME.
# Headers are included by their path from the project's root.
function(hone_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_library(hone_${name} STATIC ${arg_SOURCES})
  target_include_directories(hone_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(hone_${name} PUBLIC ${arg_USES})
  if(HONE_SANITIZE)
    hone_instrument(${name})
  endif()
endfunction()

# hone_embed(FILE CONSTANT HEADER) generates HEADER, in which CONSTANT is the text of FILE.
function(hone_embed file constant header)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header} @ONLY
       CONTENT "inline constexpr const char* @constant@ = R\"cl(@text@)cl\";\n")
endfunction()

# hone_client_program(NAME file) defines a program that uses libhone as an application does.
function(hone_client_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Hone::hone)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hone)
endfunction()

# hone_program(NAME SOURCES file... [USES target...]) defines an installed program. The programs
# find each other, and the built-in workloads, relative to their own file.
function(hone_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  target_compile_definitions(${name} PRIVATE HONE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()
