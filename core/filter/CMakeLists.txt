sixhop_library(sixhop_filter LINK sixhop_model absl::function_ref absl::inlined_vector)
# For the loops over bitmaps. At -O2, GCC vectorises only the simplest.
set_source_files_properties(bin.cc evaluate.cc value_index.cc
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
