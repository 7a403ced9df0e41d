# The kernels and their tests for arm64, for ./dev arm64. They need neither gRPC nor RocksDB.
cmake_minimum_required(VERSION 4.4)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
# Debian's is GCC 12, so these folders keep to the part of C++23 that it has.
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
project(sixhop_arm64 LANGUAGES CXX)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
# The cross compiler does not find mold.
set(MOLD OFF)
include(../toolchain.cmake)
include(../targets.cmake)
add_compile_options(-O2 -DNDEBUG)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(GTest CONFIG REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

foreach(folder base model simd vectors lsh)
  add_subdirectory(${PROJECT_SOURCE_DIR}/core/${folder} core/${folder})
endforeach()

set(tests block_kernels_test.cc hashing_test.cc kernels_test.cc)
list(TRANSFORM tests PREPEND ${PROJECT_SOURCE_DIR}/tests/core/index/)
add_executable(kernels_test ${tests})
target_compile_options(kernels_test PRIVATE -O0)
target_link_libraries(kernels_test PRIVATE sixhop_lsh GTest::gmock GTest::gtest_main)
