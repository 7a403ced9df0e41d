// sixhop report.
#include <algorithm>
#include <filesystem>
#include <numeric>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/output.h"
#include "client/cli/interrupt.h"
#include "client/cli/report_page.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

constexpr size_t kHardestQueries = 10;
constexpr uint32_t kPictureNodes = 5'000;

struct ReportArguments {
  QueryArguments queries;
  std::string output = "report.html";
  std::optional<float> recall;
};

// By empirical hardness, and where that is equal, by contrast.
absl::Status FindHardest(const Context& context, Report& report) {
  std::vector<size_t> rows(report.hardness.size());
  std::ranges::iota(rows, 0);
  std::ranges::sort(rows, {}, [&](size_t row) {
    const client::QueryHardness& query = report.hardness[row];
    return std::tuple(-query.empirical.share, query.relative_contrast, row);
  });
  rows.resize(std::min(rows.size(), kHardestQueries));
  std::vector<std::string> ids;
  for (const size_t row : rows) {
    report.hardest.push_back({row});
    if (report.queries.vectors.empty()) ids.push_back(report.hardness[row].id);
  }
  ASSIGN_OR_RETURN(const auto points, context.client.Get(report.queries.collection.name, ids));
  for (const client::Point& point : points) {
    for (Report::HardQuery& query : report.hardest) {
      if (report.hardness[query.row].id == point.id) query.payload = point.payload;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<client::GraphDescription> DescribeWithRoute(const Context& context,
                                                           const Report& report) {
  const client::QuerySet& set = report.queries.set;
  const std::string& name = report.queries.collection.name;
  const size_t row = report.hardest.front().row;
  client::GraphOptions options = {set.seed, kPictureNodes, {}, report.hardness[row].id};
  if (!set.vectors.empty())
    options.vector = set.vectors.subspan(row * set.dimension, set.dimension);
  auto graph = client::DescribeGraph(context.client, name, options);
  // The point may have been deleted since it was measured.
  if (absl::IsNotFound(graph.status())) {
    graph = client::DescribeGraph(context.client, name, {set.seed, kPictureNodes});
  }
  return graph;
}

absl::Status WriteReport(const Context& context, const ReportArguments& arguments) {
  // Opened once now, so that a wrong path costs no measurement.
  if (std::error_code ignored; !std::filesystem::exists(arguments.output, ignored)) {
    RETURN_IF_ERROR(formats::Output::Open(arguments.output).status());
  }
  Report report = {.hardness_recall = arguments.recall.value_or(client::kDefaultHardnessRecall)};
  ASSIGN_OR_RETURN(report.queries, LoadQueries(context, arguments.queries, /*one_request=*/true));
  ASSIGN_OR_RETURN(report.hardness,
                   MeasureHardness(context, report.queries, report.hardness_recall));
  ASSIGN_OR_RETURN(report.recall, MeasureRecall(context, report.queries));
  RETURN_IF_ERROR(FindHardest(context, report));
  ASSIGN_OR_RETURN(report.graph, DescribeWithRoute(context, report));

  DeferInterrupts();
  ASSIGN_OR_RETURN(const auto file, formats::Output::Open(arguments.output));
  RETURN_IF_ERROR(file->Write(RenderReport(report)));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(file->Publish());
  if (arguments.output == "-") return absl::OkStatus();
  context.output.Result({TextField("file", Printable(arguments.output)),
                         CountField("query_count", report.hardness.size()),
                         TextsField("notes", report.queries.notes)},
                        formats::Cat("Wrote the report on ", report.queries.collection.name, " to ",
                                     arguments.output, "."));
  return absl::OkStatus();
}

}  // namespace

Command ReportCommand() {
  const auto arguments = std::make_shared<ReportArguments>();
  return {
      .name = "report",
      .summary = "Write one HTML page on a collection's recall, hard queries and graph",
      .parameters = QueryParameters(arguments->queries,
                                    {{"-o,--output", "FILE", &arguments->output,
                                      "The page, or - for standard output (default: report.html)"},
                                     HardnessRecallParameter(arguments->recall)}),
      .examples = {"sixhop report docs --output report.html",
                   "sixhop report docs --queries queries.npy --limit 1000"},
      .run = Runs(WriteReport, arguments),
      .lengthy = true,
  };
}

}  // namespace sixhop::cli
