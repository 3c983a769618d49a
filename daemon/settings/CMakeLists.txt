hone_library(settings SOURCES settings.cc
  USES hone_home CLI11::CLI11 tomlplusplus::tomlplusplus)
target_compile_definitions(hone_settings PRIVATE HONE_VERSION="${PROJECT_VERSION}")
