hone_library(supervisor
  SOURCES child.cc environment.cc ledger.cc daemon_sync.cc recorder.cc runner.cc signal_relay.cc supervisor.cc
  USES hone_capture hone_rpc)
add_dependencies(hone_supervisor hone_adapter hone_layer)
