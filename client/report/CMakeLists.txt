# hone_join(OUT_VARIABLE file...) gives the files' text, and configures again when one changes.
function(hone_join variable)
  foreach(name ${ARGN})
    file(READ ${name} text)
    string(APPEND joined "${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS base/*.js sections/*.js)
hone_join(page page.html)
hone_join(style theme.css layout.css chart.css)
hone_join(script ${scripts} main.js)
string(PREPEND script "'use strict';\n")
# The page's Content-Security-Policy admits this style and this script alone, by their hashes.
string(SHA256 style_hash "${style}")
string(SHA256 script_hash "${script}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/hone/report/page_text.h @ONLY
     CONTENT [[inline constexpr const char* kPageHtml = R"page(@page@)page";
inline constexpr const char* kPageStyle = R"page(@style@)page";
inline constexpr const char* kPageScript = R"page(@script@)page";
inline constexpr const char* kPageStyleSha256 = "@style_hash@";
inline constexpr const char* kPageScriptSha256 = "@script_hash@";
]])

hone_library(report SOURCES page.cc USES hone_base hone_messages)
