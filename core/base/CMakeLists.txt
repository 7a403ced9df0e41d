sixhop_library(sixhop_base LINK absl::status absl::statusor absl::strings absl::str_format
               absl::flat_hash_map absl::flat_hash_set absl::btree Threads::Threads
               PkgConfig::xxhash)
