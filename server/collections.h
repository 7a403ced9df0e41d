// Conversions of the messages that describe collections.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/status.h"
#include "core/model/collection.h"
#include "sixhop/v1/collection.pb.h"

namespace sixhop::server {

inline constexpr Layout kOneServer = {.shards = 1, .replicas = 1};

absl::StatusOr<OptionsUpdate> ReadOptions(const v1::CollectionOptions& options);
absl::StatusOr<CollectionConfig> ReadConfig(const v1::CreateRequest& request);
std::vector<AliasChange> ReadAliasChanges(const v1::UpdateAliasesRequest& request);

template <class Options>
Layout ReadLayout(const Options& options, const Layout& defaults) {
  return {options.has_shards() ? options.shards() : defaults.shards,
          options.has_replicas() ? options.replicas() : defaults.replicas};
}
// FAILED_PRECONDITION for a layout that needs a cluster.
absl::Status CheckOneServer(const Layout& layout);

void WriteConfig(const CollectionConfig& config, const Layout& layout, v1::Collection& out);
void WriteInfo(const CollectionInfo& info, v1::Collection& out);

size_t PageLimit(const v1::ListRequest& request);
// Fills a page with the first of `count` collections, which `write` describes.
void FillPage(const v1::ListRequest& request, size_t count,
              const std::function<void(size_t index, v1::Collection& out)>& write,
              v1::ListResponse& response);

}  // namespace sixhop::server
