find_package(GTest CONFIG REQUIRED)

# hone_unit_test(FOLDER USES target...) builds FOLDER's tests as one program.
function(hone_unit_test folder)
  cmake_parse_arguments(arg "" "" "USES" ${ARGN})
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  # Optimizing the tests' own code triples their compile time and gains nothing.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
  add_dependencies(unit_tests ${name}_test)
endfunction()

add_custom_target(unit_tests)
hone_unit_test(core/expr USES hone_expr)
hone_unit_test(core/space USES hone_space)
hone_unit_test(core/search USES hone_search)
hone_unit_test(core/stats USES hone_stats)
hone_unit_test(core/objective USES hone_objective)
target_compile_definitions(objective_test PRIVATE HONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
hone_unit_test(core/workload USES hone_workload)
target_compile_definitions(workload_test PRIVATE HONE_CC="${CMAKE_C_COMPILER}")
hone_unit_test(core/range USES hone_range)
hone_unit_test(client/layer USES hone_capture)
hone_unit_test(core/header USES hone_header)
target_compile_definitions(header_test PRIVATE HONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           HONE_CC="${CMAKE_C_COMPILER}" HONE_CXX="${CMAKE_CXX_COMPILER}")
hone_unit_test(runtime USES hone_runtime)
hone_unit_test(daemon/access USES hone_access)
hone_unit_test(daemon/store USES hone_tuning)
hone_unit_test(daemon/tuning USES hone_authoring hone_explain hone_range_job)
hone_unit_test(daemon/scheduler USES hone_scheduler)
if(NOT HONE_SANITIZE)
  # These would bring all of gRPC's stubs into that build.
  hone_unit_test(daemon/service USES hone_service)
  hone_unit_test(client/rpc USES hone_rpc hone_stubs)
  hone_unit_test(client/supervisor USES hone_stubs hone_supervisor)

  # These load a driver, whose leaks are not Hone's.
  hone_unit_test(client/cpp USES hone_client)
  hone_unit_test(runtime/conformance USES hone_cuda hone_opencl)
  hone_unit_test(runtime/opencl USES hone_opencl)
  hone_unit_test(daemon/worker USES hone_opencl hone_worker)
  hone_unit_test(daemon/pool USES hone_pool)
  target_compile_definitions(pool_test PRIVATE HONE_WORKER="$<TARGET_FILE:hone-worker>")
  add_dependencies(pool_test hone-worker)
  set_tests_properties(conformance cpp pool service worker PROPERTIES
                       ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/test-kernel-cache)
  # A bundle takes the conformance suite to a GPU.
  hone_search_path(TARGETS conformance_test PATHS ../../lib/hone)
  install(TARGETS conformance_test DESTINATION libexec/hone COMPONENT benchmarks)
  add_dependencies(hone_installed conformance_test)
endif()

# These start real brokers.
find_program(NATS_SERVER nats-server PATHS /usr/sbin)
if(HONE_FLEET AND NATS_SERVER AND NOT HONE_SANITIZE)
  hone_unit_test(daemon/fleet USES hone_fleet)
  target_compile_definitions(fleet_test PRIVATE HONE_NATS_SERVER="${NATS_SERVER}")
endif()

if(HONE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(fuzz)
endif()

# These run the real hone-counter, which the sanitizers' build leaves out.
if(HONE_HAS_COUNTER)
  hone_unit_test(daemon/counter USES hone_pool)
  target_compile_definitions(counter_test PRIVATE HONE_COUNTER="$<TARGET_FILE:hone-counter>"
                             HONE_KERNELS="${PROJECT_SOURCE_DIR}/kernels")
  add_dependencies(counter_test hone-counter)
endif()

# The scheduler and its tests again, under ThreadSanitizer, which the other sanitizers exclude.
if(NOT HONE_SANITIZE)
  file(GLOB sources CONFIGURE_DEPENDS daemon/scheduler/*.cc ${PROJECT_SOURCE_DIR}/daemon/scheduler/*.cc)
  add_executable(scheduler_tsan_test ${sources})
  target_link_libraries(scheduler_tsan_test PRIVATE hone_explain hone_range_job GTest::gmock GTest::gtest_main)
  # Protobuf's headers would lay messages out otherwise than its library if they knew.
  target_compile_options(scheduler_tsan_test PRIVATE -fsanitize=thread -O0 -g1
                                                     -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
  target_link_options(scheduler_tsan_test PRIVATE -fsanitize=thread)
  # GCC 12's runtime fails under the wider address randomization of recent kernels.
  add_test(NAME scheduler_tsan COMMAND sh -c [[setarch -R true && exec setarch -R "$@" || exec "$@"]] -
                                       $<TARGET_FILE:scheduler_tsan_test> --gtest_brief=1)
endif()

hone_client_program(client_driver client/driver.cc)
target_link_libraries(client_driver PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
target_compile_options(client_driver PRIVATE -O0)

hone_client_program(cuda_program client/cuda_program.cc)
target_link_libraries(cuda_program PRIVATE ${CMAKE_DL_LIBS})
if(NOT HONE_SANITIZE)
  # A bundle takes tests/cuda to a GPU.
  hone_search_path(TARGETS cuda_program PATHS ../../lib ../../lib/hone)
  install(TARGETS cuda_program DESTINATION libexec/hone COMPONENT benchmarks)
  add_dependencies(hone_installed cuda_program)
endif()

# The end-to-end tests drive the real programs on PoCL, and need requirements.txt's packages.
find_package(Python3 3.11 COMPONENTS Interpreter)
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import grpc_health, grpc_reflection, jsonschema, numpy, pyopencl, pytest"
                RESULT_VARIABLE python_lacks_packages OUTPUT_QUIET ERROR_QUIET)
if(python_lacks_packages)
  message(STATUS "The end-to-end tests are left out: set Python3_EXECUTABLE to a Python that has "
                 "the packages of requirements.txt")
else()
  add_test(NAME e2e COMMAND ${Python3_EXECUTABLE} -m pytest -q tests/e2e
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(e2e PROPERTIES RUN_SERIAL ON TIMEOUT 2100
                       ENVIRONMENT HONE_BUILD=${PROJECT_BINARY_DIR})
  # These run on a fake driver, or with HONE_TEST_DEVICE=gpu on a GPU.
  add_test(NAME cuda COMMAND ${Python3_EXECUTABLE} -m pytest -q -rs tests/cuda
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cuda PROPERTIES TIMEOUT 900 ENVIRONMENT HONE_BUILD=${PROJECT_BINARY_DIR})
endif()
