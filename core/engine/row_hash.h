// The hashes behind ShardState::digest. They are part of the stored format.
#pragma once

#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace sixhop {

// Zero exactly if there is no payload.
inline uint64_t PayloadHash(std::string_view payload) {
  return payload.empty() ? 0 : XXH3_64bits(payload.data(), payload.size()) | 1;
}

inline uint64_t RowHash(std::string_view id, uint64_t version, uint64_t payload_hash) {
  return XXH3_64bits_withSeed(id.data(), id.size(), version + payload_hash);
}

}  // namespace sixhop
