hone_library(space
  SOURCES part.cc space.cc walker.cc
  USES hone_expr absl::flat_hash_map absl::random_distributions)
