hone_library(explain SOURCES findings.cc measure.cc present.cc roofline.cc USES hone_tuning)
