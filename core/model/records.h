// The records that both the store and a backup hold. docs/storage.md has the byte tables. A change
// to one needs a new version of both formats.
#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/model/store.h"

namespace sixhop {

std::string EncodeConfig(const CollectionConfig& config);
std::string EncodeState(const ShardState& state);

// Each returns DATA_LOSS for bytes that its encoder cannot have written.
absl::StatusOr<CollectionConfig> DecodeConfig(std::string_view bytes);
absl::StatusOr<ShardState> DecodeState(std::string_view bytes);

}  // namespace sixhop
