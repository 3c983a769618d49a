find_package(GTest CONFIG REQUIRED)

# hone_unit_test(FOLDER USES target...) builds FOLDER's tests, which need no device, as one program.
function(hone_unit_test folder)
  cmake_parse_arguments(arg "" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  # Optimizing the tests' own code triples their compile time and gains nothing.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES LABELS unit TIMEOUT 600)
  add_dependencies(unit_tests ${folder}_test)
endfunction()

add_custom_target(unit_tests)
hone_unit_test(expr USES hone_expr)
hone_unit_test(space USES hone_space)
hone_unit_test(search USES hone_search)
