// What a collection has seen of its searches, as fields of its description.
#pragma once

#include "client/cli/record.h"
#include "client/cpp/types.h"

namespace sixhop::cli {

// Programs get each histogram whole. People get its mean, and the buckets of two percentiles.
Record StatisticsFields(const client::SearchStatistics& searches);

}  // namespace sixhop::cli
