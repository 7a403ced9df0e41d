// Generated queries as an HDF5 file, under the names that ann-benchmarks and Hephaestus use.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace sixhop::formats {

// Each array has one row for each of at least one query.
struct Workload {
  std::string distance;  // "euclidean" or "angular".
  uint32_t dimension = 0;
  uint32_t k = 0;
  uint64_t seed = 0;
  std::vector<float> test;
  // Written as integers if every one is the decimal form of one, and otherwise as UTF-8.
  std::vector<std::string> neighbors;
  std::vector<float> distances;
  // One number a query under each name.
  std::map<std::string, std::vector<float>> measures;
};

// The file's bytes, which depend on the workload alone.
absl::StatusOr<std::string> EncodeWorkload(const Workload& workload);

}  // namespace sixhop::formats
