# Only ./dev fuzz builds this, with Clang's libFuzzer.
add_executable(formats_fuzz EXCLUDE_FROM_ALL formats_fuzz.cc)
target_link_libraries(formats_fuzz PRIVATE sixhop_formats)
target_link_options(formats_fuzz PRIVATE -fsanitize=fuzzer)
