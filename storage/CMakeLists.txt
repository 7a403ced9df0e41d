add_subdirectory(kafka)
pkg_check_modules(rocksdb REQUIRED IMPORTED_TARGET GLOBAL rocksdb)
sixhop_library(sixhop_storage LINK sixhop_kafka sixhop_model absl::time PkgConfig::rocksdb)
