# The generated code, compiled once for the server and the client.
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
file(GLOB protos CONFIGURE_DEPENDS sixhop/v1/*.proto)
foreach(proto ${protos})
  cmake_path(GET proto STEM stem)
  set(base ${CMAKE_CURRENT_BINARY_DIR}/sixhop/v1/${stem})
  list(APPEND generated ${base}.pb.cc ${base}.pb.h ${base}.grpc.pb.cc ${base}.grpc.pb.h)
endforeach()
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${protos}
  DEPENDS ${protos} CODEGEN)
add_library(sixhop_proto ${generated})
target_include_directories(sixhop_proto SYSTEM
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_compile_options(sixhop_proto PRIVATE -w)
# Every file of messages has these two private names.
set_target_properties(
  sixhop_proto PROPERTIES UNITY_BUILD_UNIQUE_ID FILE_ID UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#define JOIN(name, id) name##id
#define OWN(name, id) JOIN(name, id)
#define schemas OWN(schemas, FILE_ID)
#define file_default_instances OWN(instances, FILE_ID)]])
target_link_libraries(sixhop_proto PUBLIC PkgConfig::grpc protobuf::libprotobuf)

# The messages between a cluster's nodes, which clients do not need.
set(peer sixhop/peer/v1/peer)
add_custom_command(
  OUTPUT ${peer}.pb.cc ${peer}.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. ${peer}.proto
  DEPENDS ${peer}.proto CODEGEN)
add_library(sixhop_peer_proto ${peer}.pb.cc)
target_compile_options(sixhop_peer_proto PRIVATE -w)
target_link_libraries(sixhop_peer_proto PUBLIC sixhop_proto)
