# Only ./dev fuzz builds these, with Clang's libFuzzer.
add_link_options(-fsanitize=fuzzer)

add_executable(formats_fuzz EXCLUDE_FROM_ALL formats_fuzz.cc)
target_link_libraries(formats_fuzz PRIVATE sixhop_formats)

# It takes the few files that it needs, since the whole engine would take minutes to build.
set(readers core/engine/backup_format.cc core/engine/graph_snapshot.cc core/engine/point_audit.cc
            core/hnsw/graph.cc core/vectors/codebook.cc tests/support/memory_store.cc
            tests/support/sorted_table.cc)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzzed_readers STATIC EXCLUDE_FROM_ALL ${readers})
target_link_libraries(fuzzed_readers PUBLIC sixhop_filter sixhop_simd)
# Or clang-tidy would check each of them twice.
set_target_properties(fuzzed_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(engine_fuzz EXCLUDE_FROM_ALL engine_fuzz.cc)
target_link_libraries(engine_fuzz PRIVATE fuzzed_readers)
