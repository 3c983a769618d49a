# The C that every exported header holds. The order is that of the header.
set(fixed_text "")
foreach(part c/plan c/values c/arithmetic c/steps ../range/ranking c/choice)
  file(READ ${part}.inc text)
  string(APPEND fixed_text "\n${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part}.inc)
endforeach()
file(READ c/runner.inc runner_text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS c/runner.inc)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/hone/header/fixed_text.h @ONLY
     CONTENT "inline constexpr const char* kFixedText = R\"c(@fixed_text@)c\";
inline constexpr const char* kRunnerText = R\"c(@runner_text@)c\";\n")

hone_library(header
  SOURCES c_names.cc definitions.cc fill_function.cc header.cc launch_writer.cc portfolio_tables.cc translator.cc
          translator_lists.cc
  USES hone_selector)
