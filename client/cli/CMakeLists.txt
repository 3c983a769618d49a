hone_program(hone
  SOURCES archive.cc commands.cc format.cc init.cc job_text.cc launcher.cc listings.cc
          main.cc output.cc profile_text.cc progress.cc replay.cc report.cc result_text.cc
          target.cc tune.cc whole_file.cc
  USES hone_report hone_rpc hone_search CLI11::CLI11 nlohmann_json::nlohmann_json)
