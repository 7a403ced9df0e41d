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
// In the order of client::Memory.
constexpr std::array<std::string_view, 2> kMemoryNames = {"resident", "compact"};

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

Parameter YesParameter(bool& yes) { return {"-y,--yes", "", &yes, "Do not ask first"}; }

std::vector<Parameter> CollectionFlags::After(std::vector<Parameter> parameters) {
  parameters.insert(
      parameters.end(),
      {
          {"--target-recall", "R", &numbers_.target_recall,
           "The share of the true neighbours that searches find"},
          {"--lsh", "", &lsh_, "Use the LSH prefilter, which trades memory for speed"},
          {"--no-lsh", "", &no_lsh_, "Do not use it"},
          {"--memory",
           "MODE",
           &memory_,
           "Vectors in memory or on disk",
           false,
           {kMemoryNames.begin(), kMemoryNames.end()}},
          {"--m", "N", &numbers_.m, "Links of a node; twice as many at the base"},
          {"--ef-construction", "N", &numbers_.ef_construction,
           "Candidates considered when a vector is linked"},
          {"--graph-threshold", "N", &numbers_.graph_threshold,
           "The size below which the collection is only scanned"},
          {"--shards", "N", &numbers_.shards,
           "In a cluster, the parts of a new collection (default 1)"},
          {"--replicas", "N", &numbers_.replicas,
           "In a cluster, the nodes that hold each shard (default 2)"},
      });
  return parameters;
}

absl::StatusOr<client::CollectionOptions> CollectionFlags::Options() const {
  if (lsh_ && no_lsh_) return formats::Invalid("give --lsh or --no-lsh");
  client::CollectionOptions options = numbers_;
  if (lsh_ || no_lsh_) options.lsh = lsh_;
  if (!memory_.empty()) {
    options.memory = static_cast<client::Memory>(std::ranges::find(kMemoryNames, memory_) -
                                                 kMemoryNames.begin());
  }
  return options;
}

std::string MetricName(client::Metric metric) {
  return std::string(kMetricNames.at(static_cast<size_t>(metric)));
}

client::Metric MetricNamed(const std::string& name) {
  return static_cast<client::Metric>(std::ranges::find(kMetricNames, name) - kMetricNames.begin());
}

std::string MemoryName(client::Memory memory) {
  return std::string(kMemoryNames.at(static_cast<size_t>(memory)));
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
