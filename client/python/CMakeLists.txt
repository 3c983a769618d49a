# Makes python/hone/ in the build tree look like the installed package, through links.
set(package ${PROJECT_BINARY_DIR}/python/hone)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS hone/*.py hone/py.typed hone/_tune hone/kernel_tuner)
foreach(target ${modules} ../../bin ../../lib ../../share)
  cmake_path(GET target FILENAME name)
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()
