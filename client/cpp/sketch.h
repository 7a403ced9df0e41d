// Portable hashes of vectors. docs/duplicates.md gives the construction.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/client.h"

namespace sixhop::client {

struct SketchOptions {
  uint32_t bits = 0;  // 1 to 4,096.
  uint64_t seed = 0;
};

// Index and value pairs, in any order.
struct SparseVector {
  std::vector<uint32_t> indexes;
  std::vector<float> values;
};

// A sketch is (bits + 7) / 8 bytes, with its first bit highest. Both take any number of vectors,
// and return one sketch for each. `vectors` holds them one after the other.
absl::StatusOr<std::vector<std::string>> Sketch(const Client& client,
                                                std::span<const float> vectors, uint32_t dimension,
                                                const SketchOptions& options);
absl::StatusOr<std::vector<std::string>> Sketch(const Client& client,
                                                std::span<const SparseVector> vectors,
                                                const SketchOptions& options);

using SketchPageHandler = std::function<absl::Status(std::span<const std::string> ids,
                                                     std::span<const std::string> sketches)>;

// Hands the sketches of the matching points that have a vector to `on_page`, in bytewise order of
// id, and stops at its first failure. The pages together are no snapshot.
absl::Status SketchCollection(const Client& client, std::string_view collection,
                              std::string_view filter, const SketchOptions& options,
                              const SketchPageHandler& on_page);

}  // namespace sixhop::client
