add_subdirectory(formats)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(sixhop ${sources})
target_link_libraries(sixhop PRIVATE sixhop_client sixhop_formats absl::str_format
                                     absl::synchronization)
# Every library that is loaded adds to each start.
target_link_options(sixhop PRIVATE LINKER:--as-needed)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(parser.cc PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS
                                                 SIXHOP_VERSION="${PROJECT_VERSION}")
