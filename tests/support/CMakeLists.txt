sixhop_library(sixhop_test_support LINK sixhop_base)
# The judge of every search would take a seventh of a sanitized run.
set_source_files_properties(brute_force.cc PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
