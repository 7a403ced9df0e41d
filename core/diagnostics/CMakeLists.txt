sixhop_library(sixhop_diagnostics LINK sixhop_search PkgConfig::xxhash)
# At -O2, g++ 12 leaves the loops over a vector's components scalar.
set_source_files_properties(contrast_climber.cc mean_distances.cc workbench.cc
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
