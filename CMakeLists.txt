cmake_minimum_required(VERSION 3.25)
project(sixhop VERSION 0.1.0 LANGUAGES C CXX)

option(SIXHOP_BENCHMARKS "Add the benchmark programs, which are built on request" ON)

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)
include(CTest)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

foreach(folder proto core storage server client/cpp client/cli tests bench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
