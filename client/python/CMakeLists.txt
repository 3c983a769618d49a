# Puts the package in python/ of the build tree, where the tests import it, with the description of
# the protocol that build_hook.py adds to a wheel.
set(package ${PROJECT_BINARY_DIR}/python/hone)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS hone/*.py hone/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/hone/v1/*.proto)
add_custom_command(
  OUTPUT ${package}/protocol.binpb
  COMMAND protobuf::protoc --descriptor_set_out=${package}/protocol.binpb --include_imports
          -I ${PROJECT_SOURCE_DIR}/proto -I ${Protobuf_INCLUDE_DIR} hone/v1/service.proto
  DEPENDS ${protos}
  VERBATIM)
add_custom_target(hone_python ALL DEPENDS ${package}/protocol.binpb)
