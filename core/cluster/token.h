#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/cluster/map.h"

namespace sixhop::cluster {

// Positions in the logs that a caller has seen. Its text is as in "0=12,9f03c4e1d2b5a687=5.0.77":
// the control log under 0, and a collection's shards under its id. docs/cluster.md describes it.
struct Token {
  // INVALID_ARGUMENT for other text. Of two entries for one collection, the higher positions count.
  static absl::StatusOr<Token> Parse(std::string_view text);
  std::string ToString() const;

  uint64_t control = 0;
  std::map<CollectionId, std::vector<uint64_t>> positions;
};

}  // namespace sixhop::cluster
