hone_library(supervisor
  SOURCES child.cc launch_store.cc daemon_sync.cc known_binaries.cc
          recorder.cc auto_tuner.cc supervisor.cc
  USES hone_capture hone_rpc)
add_dependencies(hone_supervisor hone_adapter hone_layer)
