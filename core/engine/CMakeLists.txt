sixhop_library(sixhop_engine LINK sixhop_search sixhop_filter PkgConfig::xxhash)
