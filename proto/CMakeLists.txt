set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB_RECURSE protos CONFIGURE_DEPENDS *.proto)

# hone_generate(OUT_VARIABLE STEM KIND) runs protoc on STEM.proto; KIND is pb or grpc.pb.
function(hone_generate variable stem kind)
  set(flags --cpp_out=${generated})
  if(kind STREQUAL "grpc.pb")
    set(flags --grpc_out=${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(
    OUTPUT ${generated}/${stem}.${kind}.cc ${generated}/${stem}.${kind}.h
    COMMAND protobuf::protoc ${flags} -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${Protobuf_INCLUDE_DIR}
            ${stem}.proto
    DEPENDS ${protos}
    VERBATIM)
  set(${variable} ${${variable}} ${generated}/${stem}.${kind}.cc PARENT_SCOPE)
endfunction()

foreach(stem archive authoring caller device explanation fleet job layer operations plan range replay report statistics study trial service)
  hone_generate(messages hone/v1/${stem} pb)
endforeach()
hone_generate(messages hone/worker/worker pb)
hone_library(messages SOURCES ${messages} USES protobuf::libprotobuf)
target_include_directories(hone_messages SYSTEM PUBLIC ${generated})
# Generated files reuse the names of their static variables.
set_target_properties(hone_messages PROPERTIES UNITY_BUILD OFF)

if(HONE_FLEET)
  hone_generate(wire hone/fleet/wire pb)
  hone_library(wire SOURCES ${wire} USES hone_messages)
endif()

hone_generate(stubs hone/v1/service grpc.pb)
hone_library(stubs SOURCES ${stubs} USES hone_messages gRPC::grpc++)
