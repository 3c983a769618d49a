hone_library(workload
  SOURCES band_space.cc banding.cc bands_reader.cc counts.cc describe.cc element.cc
          build_options.cc confinement.cc even_fit.cc figures.cc resizer.cc size_patterns.cc
          files.cc fill.cc manifest.cc miniature.cc named_reference.cc npy.cc planner.cc
          device_identity.cc inliner.cc known_macros.cc source_file.cc
          scope.cc source.cc strategy_reader.cc study.cc t1_reader.cc table_reader.cc workload.cc
  USES hone_exchange hone_space hone_messages absl::time Eigen3::Eigen
       Threads::Threads tomlplusplus::tomlplusplus)
