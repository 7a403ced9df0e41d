// sixhop recall, hardness and graph.
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"
#include "client/cli/measuring.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using formats::Cat;

struct MeasureArguments {
  QueryArguments queries;
  std::vector<std::string> target_recalls;
  std::vector<std::string> efs;
  std::optional<float> recall;
};

// Each value of the flag is a comma-separated list.
template <class Number>
absl::StatusOr<std::vector<Number>> ParseLists(const char* flag,
                                               const std::vector<std::string>& lists,
                                               bool (*parse)(absl::string_view, Number*)) {
  std::vector<Number> numbers;
  for (const std::string& list : lists) {
    for (const absl::string_view text : absl::StrSplit(list, ',')) {
      if (parse(text, &numbers.emplace_back())) continue;
      return formats::Invalid(flag, " is ", formats::Quote(list), "; use ",
                              std::is_integral_v<Number> ? "whole " : "",
                              "numbers, separated by commas");
    }
  }
  return numbers;
}

absl::Status Recall(const Context& context, const MeasureArguments& arguments) {
  ASSIGN_OR_RETURN(const auto targets,
                   ParseLists("--target-recall", arguments.target_recalls, absl::SimpleAtof));
  ASSIGN_OR_RETURN(const auto efs, ParseLists("--ef", arguments.efs, absl::SimpleAtoi<uint32_t>));
  ASSIGN_OR_RETURN(const Queries queries,
                   LoadQueries(context, arguments.queries, /*one_request=*/true));
  ASSIGN_OR_RETURN(const client::RecallResult result,
                   MeasureRecall(context, queries, targets, efs));
  std::vector<Record> records;
  records.reserve(result.measurements.size());
  for (const client::RecallMeasurement& measured : result.measurements) {
    records.push_back(ToRecord(measured, context.output.json()));
  }
  Listing listing(context.output, "measurements");
  listing.Add(records);
  listing.Finish({CountField("k", queries.set.k), CountField("query_count", result.query_count),
                  CountField("vector_count", result.vector_count),
                  CountField("match_count", result.match_count),
                  TextsField("notes", queries.notes)});
  context.output.Note(
      Cat("Recall at k = ", queries.set.k, " of ",
          Counted(result.query_count, queries.vectors.empty() ? "stored point" : "query vector"),
          ", among ", Counted(result.match_count, "vector"), "."));
  return absl::OkStatus();
}

absl::Status Hardness(const Context& context, const MeasureArguments& arguments) {
  const float recall = arguments.recall.value_or(client::kDefaultHardnessRecall);
  ASSIGN_OR_RETURN(const Queries queries,
                   LoadQueries(context, arguments.queries, /*one_request=*/false));
  ASSIGN_OR_RETURN(const auto measured, MeasureHardness(context, queries, recall));
  std::vector<Record> records(measured.size());
  for (size_t row = 0; row < measured.size(); ++row) {
    records[row] = ToRecord(measured[row], row, context.output.json());
  }
  Listing listing(context.output, "queries");
  listing.Add(records);
  listing.Finish({CountField("k", queries.set.k), FloatField("recall", recall),
                  TextsField("notes", queries.notes)});
  return absl::OkStatus();
}

absl::Status Graph(const Context& context, const MeasureArguments& arguments) {
  ASSIGN_OR_RETURN(const client::GraphDescription graph,
                   client::DescribeGraph(context.client, arguments.queries.name,
                                         {.seed = arguments.queries.seed.value_or(0)}));
  std::vector<Record> records(graph.layers.size());
  for (size_t layer = 0; layer < records.size(); ++layer) {
    records[layer] = ToRecord(graph.layers[layer], layer, context.output.json());
  }
  Listing listing(context.output, "layers");
  listing.Add(records);
  listing.Finish({CountField("vector_count", graph.vector_count),
                  CountField("pending_count", graph.pending_count),
                  CountField("copy_count", graph.copy_count)});
  context.output.Note(Cat(Counted(graph.vector_count, "vector"), ": ", graph.pending_count,
                          " outside the graph, and ", graph.copy_count, " equal to a node's."));
  return absl::OkStatus();
}

}  // namespace

Command RecallCommand() {
  const auto arguments = std::make_shared<MeasureArguments>();
  return {
      .name = "recall",
      .summary = "Measure recall, latency and distance counts across search efforts",
      .parameters = QueryParameters(
          arguments->queries,
          {{"--target-recall", "LIST", &arguments->target_recalls, "Search with these targets"},
           {"--ef", "LIST", &arguments->efs, "Search with these fixed pools"}}),
      .examples = {"sixhop recall docs", "sixhop recall docs --queries queries.npy -k 100",
                   "sixhop recall docs --target-recall 0.9,0.99 --ef 16,64,256"},
      .run = Runs(Recall, arguments),
      .lengthy = true,
  };
}

Command HardnessCommand() {
  const auto arguments = std::make_shared<MeasureArguments>();
  return {
      .name = "hardness",
      .summary = "Measure each query's contrast, dimension, expansion and empirical hardness",
      .parameters =
          QueryParameters(arguments->queries, {HardnessRecallParameter(arguments->recall)}),
      .examples = {"sixhop hardness docs --sample 20",
                   "sixhop hardness docs --queries queries.hdf5 --recall 0.95 --json"},
      .run = Runs(Hardness, arguments),
      .lengthy = true,
  };
}

Command GraphCommand() {
  const auto arguments = std::make_shared<MeasureArguments>();
  return {
      .name = "graph",
      .summary = "Measure each layer of a collection's graph, beside a random graph",
      .parameters = {NameParameter(arguments->queries.name),
                     {"--seed", "N", &arguments->queries.seed,
                      "Chooses the sampled nodes and the random graphs (default 0)"}},
      .examples = {"sixhop graph docs"},
      .run = Runs(Graph, arguments),
      .lengthy = true,
  };
}

}  // namespace sixhop::cli
