// A collection that holds a file's vectors for the length of one command.
#pragma once

#include <functional>
#include <string>

#include "client/cli/command.h"
#include "client/cli/formats/reader.h"

namespace sixhop::cli {

// Imports the rows into a new collection, and calls `use` once it is indexed. The collection is
// dropped however that ends. Call DeferInterrupts first, so that Ctrl-C is such an end too.
absl::Status WithTemporaryCollection(
    const Context& context, formats::Reader& reader, client::Metric metric, bool with_graph,
    const std::function<absl::Status(const client::CollectionInfo&)>& use);

}  // namespace sixhop::cli
