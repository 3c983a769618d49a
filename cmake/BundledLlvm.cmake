# A bundle or a tarball carries its own libLLVM-14.so.1, linked from LLVM's static libraries with
# only what Oclgrind and hone-counter use. The system's has every back end, and needs Z3 and ICU.
#
# As a script, this writes the linker's list of the symbols that the files USERS take from LLVM.

if(CMAKE_SCRIPT_MODE_FILE)
  cmake_minimum_required(VERSION 3.25)
  execute_process(COMMAND ${NM} --dynamic ${USERS} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[A-Za-z0-9_]+@+LLVM_14" symbols "${listing}")
  list(TRANSFORM symbols REPLACE "@.*" "")
  list(REMOVE_DUPLICATES symbols)
  list(JOIN symbols " " wanted)
  list(JOIN symbols "; " exported)
  file(CONFIGURE OUTPUT ${OUTPUT} @ONLY
       CONTENT "EXTERN(@wanted@)\nVERSION { LLVM_14 { global: @exported@; local: *; }; }\n")
  return()
endif()

set(symbol_list ${PROJECT_BINARY_DIR}/bundled/llvm_symbols.ld)
add_custom_command(OUTPUT ${symbol_list}
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOUTPUT=${symbol_list}
          "-DUSERS=${OCLGRIND_LIBRARY};$<TARGET_FILE:hone-counter>" -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS hone-counter ${CMAKE_CURRENT_LIST_FILE} VERBATIM)

file(GLOB llvm_archives ${HONE_LLVM_ROOT}/lib/libLLVM*.a)
add_library(hone_llvm SHARED daemon/counter/no_polly.cc ${symbol_list})
target_include_directories(hone_llvm SYSTEM PRIVATE ${OCLGRIND_LLVM_INCLUDE_DIR})
target_link_libraries(hone_llvm PRIVATE ${symbol_list} -Wl,--start-group ${llvm_archives}
                      -Wl,--end-group ZLIB::ZLIB tinfo)
target_link_options(hone_llvm PRIVATE LINKER:--gc-sections,--no-undefined,--strip-all)
set_target_properties(hone_llvm PROPERTIES OUTPUT_NAME LLVM-14 SUFFIX .so.1 LINK_DEPENDS ${symbol_list}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bundled)
