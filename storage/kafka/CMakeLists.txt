pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka)
sixhop_library(sixhop_kafka LINK sixhop_model absl::strings PkgConfig::rdkafka)
