if(HONE_FLEET)
  hone_library(fleet
    SOURCES broker.cc claims.cc connection.cc result_publisher.cc finalists.cc findings.cc
            fleet.cc broker_link.cc reader.cc remote_studies.cc fleet_session.cc shared_searcher.cc team.cc
            watcher.cc wire.cc
    USES hone_scheduler hone_wire PkgConfig::nats)
else()
  hone_library(fleet SOURCES left_out.cc USES hone_scheduler)
endif()
