# The fuzzers, which `./dev fuzz` runs. A target has a folder in seeds/, and words to try in words/.

# Without the sanitizers, since each input starts it several times.
add_executable(scripted_worker scripted_worker.c)
set_target_properties(scripted_worker PROPERTIES COMPILE_OPTIONS -O1 LINK_OPTIONS "")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(hone-fuzz ${sources})
target_link_libraries(hone-fuzz PRIVATE hone_cuda hone_header hone_pool hone_session)
target_compile_definitions(hone-fuzz PRIVATE HONE_SCRIPTED_WORKER="$<TARGET_FILE:scripted_worker>")
target_compile_options(hone-fuzz PRIVATE -O0)
target_link_options(hone-fuzz PRIVATE -fsanitize=fuzzer)
add_dependencies(hone-fuzz scripted_worker)
add_dependencies(unit_tests hone-fuzz)

# hone_fuzz_test(TARGET RUNS) runs the seeds, and then changes of them, for a second or two.
function(hone_fuzz_test target runs)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${target}/*)
  list(JOIN seeds "," seeds)
  add_test(NAME fuzz_${target}
           COMMAND hone-fuzz --target=${target} -seed=1 -runs=${runs} -seed_inputs=${seeds}
                   -dict=${CMAKE_CURRENT_SOURCE_DIR}/words/${target}.dict -close_fd_mask=2 -verbosity=0)
  set_tests_properties(fuzz_${target} PROPERTIES LABELS unit TIMEOUT 600)
endfunction()

hone_fuzz_test(expression 3000)
hone_fuzz_test(manifest 500)
hone_fuzz_test(npy 3000)
hone_fuzz_test(t1 1000)
hone_fuzz_test(recorded 500)
hone_fuzz_test(sizes 500)
hone_fuzz_test(import 60)
hone_fuzz_test(replies 40)
hone_fuzz_test(sanitizer 3000)
hone_fuzz_test(cuda 3000)
hone_fuzz_test(memory 3000)
