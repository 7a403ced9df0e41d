# Read by find_package(sixhop). Defines the target sixhop::client.
include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(PkgConfig)
find_dependency(Protobuf)
find_dependency(simdjson)
find_dependency(Threads)

# sixhop-targets.cmake knows gRPC as PkgConfig::grpc.
pkg_check_modules(grpc QUIET IMPORTED_TARGET grpc++)
if(NOT grpc_FOUND)
  set(sixhop_FOUND FALSE)
  set(sixhop_NOT_FOUND_MESSAGE "pkg-config does not find grpc++; install libgrpc++-dev")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/sixhop-targets.cmake)
