# The timed loops behind ./dev bench, which builds them.
if(SIXHOP_BENCHMARKS)
  file(GLOB sources CONFIGURE_DEPENDS driver/*.cc)
  add_executable(sixhop-bench EXCLUDE_FROM_ALL ${sources})
  target_include_directories(sixhop-bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(sixhop-bench PRIVATE SIXHOP_BENCH_VERSION="${PROJECT_VERSION}"
                                                  SIXHOP_BENCH_GRPC_VERSION="${grpc_VERSION}")
  target_link_libraries(sixhop-bench PRIVATE sixhop_engine sixhop_storage sixhop_client
                                             sixhop_proto PkgConfig::hwy)
  # It only reads requests, and the JSON library is slow to optimise.
  set_source_files_properties(driver/main.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()
