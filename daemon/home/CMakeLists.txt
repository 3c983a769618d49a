hone_library(home SOURCES environment.cc home.cc pem.cc private_files.cc USES hone_workload OpenSSL::Crypto)
