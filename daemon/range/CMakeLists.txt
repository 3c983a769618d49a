hone_library(range_job
  SOURCES admission.cc candidate_pool.cc member_builds.cc range_job.cc range_record.cc
          range_summary.cc size_visitor.cc trust.cc
  USES hone_tuning absl::cleanup)
