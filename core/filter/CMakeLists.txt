sixhop_library(sixhop_filter LINK sixhop_model absl::function_ref absl::inlined_vector)
# At -O2, g++ 12 leaves the loops over bitmaps scalar.
set_source_files_properties(bin.cc evaluate.cc value_index.cc
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
