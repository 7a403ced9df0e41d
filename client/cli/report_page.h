// A collection's measurements as one HTML page, which has no script and loads nothing.
#pragma once

#include <string>
#include <vector>

#include "client/cli/measuring.h"

namespace sixhop::cli {

struct Report {
  struct HardQuery {
    size_t row = 0;       // In `hardness`.
    std::string payload;  // Of a stored point.
  };

  Queries queries;
  client::RecallResult recall;
  float hardness_recall = 0;
  std::vector<client::QueryHardness> hardness;  // At least one.
  std::vector<HardQuery> hardest;               // The hardest first.
  client::GraphDescription graph;               // With the route of the hardest query.
};

std::string RenderReport(const Report& report);

}  // namespace sixhop::cli
