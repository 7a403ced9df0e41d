sixhop_library(sixhop_diagnostics LINK sixhop_search PkgConfig::xxhash)
# For the loops over a vector's components. At -O2, GCC vectorises only the simplest.
set_source_files_properties(contrast_climber.cc mean_distances.cc workbench.cc
                            PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
