#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace sixhop::server {

// A metric that another part of the server reports.
struct Gauge {
  const char* name;  // Without "sixhop_".
  const char* help;
  double value;
  std::vector<std::pair<const char*, std::string>> labels;
};

// Called at each scrape, on any thread.
using Gauges = std::function<std::vector<Gauge>()>;

}  // namespace sixhop::server
