hone_program(hone
  SOURCES archive.cc client.cc commands.cc format.cc init.cc job_text.cc launcher.cc listings.cc
          main.cc output.cc progress.cc replay.cc result_text.cc target.cc tune.cc
  USES hone_home hone_search hone_stubs hone_workload CLI11::CLI11 
       nlohmann_json::nlohmann_json)
