#include "client/cli/common.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

// In the order of client::Metric.
constexpr std::array<std::string_view, 3> kMetricNames = {"cosine", "l2", "dot"};

// Ample for the largest dimension.
constexpr size_t kMaxVectorTextBytes = size_t{1} << 20;

}  // namespace

Parameter NameParameter(std::string& name) { return {"NAME", "", &name, "The collection", true}; }

Parameter FilterParameter(std::string& filter) {
  return {"--filter", "JSON", &filter, "Only the points that match"};
}

Parameter MetricParameter(std::string& metric, std::string help, bool required) {
  return {"--metric",      "METRIC", &metric,
          std::move(help), required, {kMetricNames.begin(), kMetricNames.end()}};
}

Parameter WaitParameter(bool& wait) {
  return {"--wait", "", &wait, "Return only when the collection is indexed"};
}

std::vector<Parameter> WithCollectionOptions(std::vector<Parameter> parameters,
                                             client::CollectionOptions& options) {
  parameters.push_back({"--m", "N", &options.m, "Links of a node; twice as many at the base"});
  parameters.push_back({"--ef-construction", "N", &options.ef_construction,
                        "Candidates considered when a vector is linked"});
  parameters.push_back({"--graph-threshold", "N", &options.graph_threshold,
                        "The size below which the collection is only scanned"});
  return parameters;
}

std::string MetricName(client::Metric metric) {
  return std::string(kMetricNames.at(static_cast<size_t>(metric)));
}

client::Metric MetricNamed(const std::string& name) {
  return static_cast<client::Metric>(std::ranges::find(kMetricNames, name) - kMetricNames.begin());
}

absl::StatusOr<std::vector<float>> ReadVectorArgument(const std::string& argument) {
  std::string text = argument;
  if (argument == "-") {
    text.resize(kMaxVectorTextBytes + 1);
    text.resize(std::fread(text.data(), 1, text.size(), stdin));
    if (text.size() > kMaxVectorTextBytes) {
      return formats::Invalid("--vector: standard input has over ", kMaxVectorTextBytes,
                              " bytes; give one vector");
    }
  }
  std::vector<float> vector;
  const absl::Status status = formats::ParseVector(text, vector);
  if (!status.ok()) return formats::Within("--vector", status);
  if (vector.empty()) return formats::Invalid("--vector holds no numbers");
  return vector;
}

absl::StatusOr<client::CollectionInfo> WaitIndexed(const Context& context,
                                                   const std::string& name) {
  ProgressLine progress;
  return context.client.WaitIndexed(
      name, std::chrono::milliseconds::max(), [&](const client::CollectionInfo& info) {
        progress.Show(formats::Cat("Indexing  ", Counted(info.pending_count, "vector"),
                                   " pending  ", static_cast<int>(progress.seconds()), " s"));
      });
}

}  // namespace sixhop::cli
