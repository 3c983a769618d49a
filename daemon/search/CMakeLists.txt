hone_library(search
  SOURCES blind_searcher.cc csv.cc recorded_rows.cc recorded_space.cc replay.cc searcher.cc walk.cc
  USES hone_space absl::flat_hash_map absl::flat_hash_set absl::statusor absl::strings
       Boost::headers Eigen3::Eigen)
