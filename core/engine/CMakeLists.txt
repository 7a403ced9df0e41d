sixhop_library(sixhop_engine LINK sixhop_diagnostics sixhop_filter PkgConfig::xxhash)
