sixhop_library(sixhop_client LINK absl::status absl::statusor absl::strings Threads::Threads)
target_link_libraries(sixhop_client PRIVATE sixhop_proto simdjson::simdjson)
