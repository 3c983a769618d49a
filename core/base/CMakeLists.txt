hone_library(base
  SOURCES channel.cc digest.cc log.cc proto_json.cc spelling.cc text.cc
  USES absl::status absl::statusor absl::str_format absl::strings absl::time
       nlohmann_json::nlohmann_json PkgConfig::xxhash protobuf::libprotobuf utf8cpp ZLIB::ZLIB)

# The state folder. It is apart so that only the programs that use it need OpenSSL.
hone_library(home SOURCES environment.cc home.cc pem.cc private_files.cc USES hone_base OpenSSL::Crypto)

hone_library(nvrtc_search SOURCES nvrtc_search.cc USES absl::strings ${CMAKE_DL_LIBS})
