// The limits that a container or a service manager sets, in control groups of either version.
// `root` holds proc/ and sys/.
#pragma once

#include <cstdint>
#include <filesystem>

namespace sixhop {

// Both give the least limit of the process's group and those above it, or UINT64_MAX for none.
uint64_t GroupMemoryBytes(const std::filesystem::path& root = "/");
// The quota of processor time, rounded up.
uint64_t GroupCores(const std::filesystem::path& root = "/");

}  // namespace sixhop
