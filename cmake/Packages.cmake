# What `cpack` makes: a .deb and a tarball.

# The component `system` ties Hone into Debian. Only the .deb has it.
set(system COMPONENT system EXCLUDE_FROM_ALL)
install(FILES packaging/honed.toml DESTINATION /etc/hone ${system})
install(FILES packaging/honed.service DESTINATION /lib/systemd/system ${system})
install(FILES packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME hone.conf ${system})
install(FILES packaging/completion/hone.bash DESTINATION share/bash-completion/completions
        RENAME hone ${system})
install(FILES packaging/completion/hone.zsh DESTINATION share/zsh/vendor-completions
        RENAME _hone ${system})
install(FILES packaging/completion/hone.fish DESTINATION share/fish/vendor_completions.d ${system})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Hone maintainers" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "adaptive autotuning daemon for OpenCL")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/dist)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageFormat.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the umask of whoever makes the packages.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# The group `main` is the package.
set(CPACK_COMPONENTS_ALL runtime counter)
foreach(component RUNTIME COUNTER SYSTEM LIBRARIES COUNTER_LIBRARIES BENCHMARKS)
  set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()

set(release ${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME hone-${release})
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_ARCHIVE_MAIN_FILE_NAME hone-${release})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME hone)
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS ocl-icd-opencl-dev)
# An upgrade removes the package that used to hold hone-counter.
set(CPACK_DEBIAN_MAIN_PACKAGE_CONFLICTS hone-counter)
set(CPACK_DEBIAN_MAIN_PACKAGE_REPLACES hone-counter)
file(GLOB CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS packaging/debian/*)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
    "Hone finds the fastest correct kernel for the device at hand, and serves it
to applications. This package has the daemon and its service, the race
checker, the command line, the C++ library and the built-in workloads.")

include(CPack)
