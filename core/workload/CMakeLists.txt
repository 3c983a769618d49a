hone_library(workload
  SOURCES band_space.cc banding.cc bands_reader.cc build_options.cc confinement.cc counts.cc
          describe.cc device_identity.cc element.cc even_fit.cc figures.cc files.cc fill.cc
          inliner.cc known_macros.cc manifest.cc miniature.cc named_reference.cc npy.cc
          parsed_source.cc planner.cc resizer.cc scope.cc size_patterns.cc source.cc
          strategy_reader.cc study.cc t1_reader.cc toml_entry.cc workload.cc
  USES hone_exchange hone_objective hone_space hone_messages absl::time Eigen3::Eigen
       Threads::Threads tomlplusplus::tomlplusplus)
