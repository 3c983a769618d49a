hone_embed(shim.cl kShimSource hone/counter/shim_source.h)

hone_program(hone-counter
  SOURCES address_map.cc compiler.cc group_monitor.cc instruction_info.cc ir_rewrites.cc
          lazy_buffer.cc loaded_launch.cc main.cc mark_tracker.cc memory_marks.cc propagation.cc
          race_detector.cc sampling.cc simulation.cc sub_groups.cc work_group_runner.cc
  USES hone_bound_plan absl::flat_hash_map absl::inlined_vector
       ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})
target_include_directories(hone-counter SYSTEM PRIVATE ${OCLGRIND_INCLUDE_DIR}
                           ${OCLGRIND_LLVM_INCLUDE_DIR} ${OpenCL_INCLUDE_DIRS})
# Oclgrind has no type information for the class that a plugin derives from.
target_compile_options(hone-counter PRIVATE -fno-rtti)
