if(HONE_FLEET)
  hone_library(fleet
    SOURCES broker.cc broker_link.cc claims.cc finalists.cc fleet.cc fleet_peers.cc fleet_session.cc
            nats_connection.cc result_publisher.cc shared_searcher.cc
            study_reports.cc topic_reader.cc winner_watcher.cc wire.cc
    USES hone_scheduler hone_wire PkgConfig::nats)
else()
  hone_library(fleet SOURCES fleet_disabled.cc USES hone_scheduler)
endif()
