sixhop_library(sixhop_diagnostics LINK sixhop_search PkgConfig::xxhash)
