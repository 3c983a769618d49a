hone_library(access
  SOURCES doorman.cc doors.cc gatekeeper.cc listener.cc rate_limit.cc sandbox.cc
  USES hone_settings)
