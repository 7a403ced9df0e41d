sixhop_library(sixhop_model LINK sixhop_base simdjson::simdjson)
