hone_library(search
  SOURCES constrained_amounts.cc covariance.cc csv.cc encoder.cc gaussian_process.cc
          history.cc hyperparameters.cc model_searcher.cc neighborhood.cc recorded_csv.cc
          recorded_history.cc recorded_rows.cc recorded_space.cc recorded_t4.cc replay.cc scores.cc
          searcher.cc shortlist.cc stopping_rule.cc strategy_optimizer.cc trial_log.cc
          untried_choices.cc
  USES hone_exchange hone_space absl::flat_hash_map absl::flat_hash_set absl::statusor absl::strings
       Boost::headers Eigen3::Eigen)
