// Making and describing a cluster's collections.
#pragma once

#include "server/cluster/routing.h"
#include "sixhop/v1/collection.pb.h"

namespace sixhop::server {

// Makes the collection's topic, enters it into the map at that stage, and waits for its replicas.
absl::Status MakeCollection(Routing& routing, cluster::CollectionId id,
                            const CollectionConfig& config, const Layout& layout,
                            cluster::Stage stage);

// NOT_FOUND unless the map still has the collection at that stage.
absl::StatusOr<cluster::CollectionEntry*> FindEntry(
    cluster::ClusterMap& map, cluster::CollectionId id, std::string_view name,
    cluster::Stage stage = cluster::Stage::kServing);

// Counts come from one replica of each shard, and memory and searches from all. A shard that no
// replica answers for makes the collection a failed one, after kMaxOutage if `patient`.
void Describe(Routing& routing, const Target& target, bool patient, v1::Collection& out);

}  // namespace sixhop::server
