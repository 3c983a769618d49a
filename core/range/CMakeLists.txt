# What clients need to choose a member.
hone_library(selector SOURCES bound_member.cc selector.cc served_portfolio.cc spans.cc
  USES hone_workload)

hone_library(range
  SOURCES awkward_sizes.cc loss_forest.cc portfolio.cc range_replay.cc range_search.cc
          selector_training.cc size_range.cc size_table.cc spread.cc
  USES hone_search hone_selector)
