hone_library(workload
  SOURCES constants.cc counts.cc describe.cc device_identity.cc figures.cc files.cc language.cc
          named_reference.cc scope.cc study.cc workload.cc data/contents.cc data/element.cc data/fill.cc data/image_format.cc data/npy.cc
          data/record.cc manifest/argument_reader.cc manifest/bands_reader.cc manifest/buffer_reader.cc
          manifest/caller_reader.cc manifest/language_check.cc manifest/manifest.cc manifest/strategy_reader.cc
          manifest/t1_reader.cc manifest/table_reader.cc
          manifest/toml_entry.cc planning/banding.cc planning/even_fit.cc
          planning/miniature.cc planning/planner.cc planning/resizer.cc planning/size_patterns.cc
          source/build_options.cc source/confinement.cc source/inliner.cc source/known_macros.cc
          source/parsed_source.cc source/source.cc
  USES hone_exchange hone_objective hone_space hone_messages absl::time Eigen3::Eigen
       Threads::Threads tomlplusplus::tomlplusplus)
