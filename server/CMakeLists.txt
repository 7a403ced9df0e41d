# The standard health service, generated from the definition in Debian's grpc-proto.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health)
add_custom_command(
  OUTPUT ${health}.pb.cc ${health}.pb.h ${health}.grpc.pb.cc ${health}.grpc.pb.h
  COMMAND protobuf::protoc -I ${GRPC_PROTO_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} grpc/health/v1/health.proto
  CODEGEN)
add_library(sixhop_health_proto ${health}.pb.cc ${health}.grpc.pb.cc)
target_include_directories(sixhop_health_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(sixhop_health_proto PRIVATE -w -O0)
target_link_libraries(sixhop_health_proto PUBLIC PkgConfig::grpc protobuf::libprotobuf)

find_package(OpenSSL REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)

sixhop_library(sixhop_server EXCLUDE main.cc
               LINK sixhop_engine sixhop_proto sixhop_health_proto grpc++_reflection spdlog::spdlog
                    OpenSSL::SSL PkgConfig::prometheus PkgConfig::xxhash)
target_compile_definitions(sixhop_server PUBLIC SIXHOP_VERSION="${PROJECT_VERSION}")
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(config.cc PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(cluster)

add_executable(sixhop-server main.cc)
target_link_libraries(sixhop-server PRIVATE sixhop_routing sixhop_storage)
