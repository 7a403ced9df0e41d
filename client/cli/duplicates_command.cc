// sixhop duplicates.
#include "absl/strings/str_format.h"
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/rows_out.h"
#include "client/cli/terminal.h"
#include "client/cpp/duplicates.h"

namespace sixhop::cli {
namespace {

struct DuplicatesArguments {
  std::string name;
  std::optional<float> max_distance;
  client::DuplicateOptions options;
  RowsFlags rows;

  bool two_sided() const { return !options.other_collection.empty(); }
};

std::vector<std::string> CsvColumns(const DuplicatesArguments& arguments) {
  if (!arguments.options.groups) return {"first_id", "second_id", "distance"};
  if (arguments.two_sided()) return {"group", "id", "other_id"};
  return {"group", "id"};
}

// One row for each point.
void AddMembers(const client::DuplicateGroup& group, uint64_t number, bool two_sided,
                std::vector<Record>& rows) {
  const auto add = [&](std::string_view id, std::string_view other_id) {
    rows.push_back({CountField("group", number), TextField("id", id)});
    if (two_sided) rows.back().push_back(TextField("other_id", other_id));
  };
  for (const std::string& id : group.ids) add(id, "");
  for (const std::string& id : group.other_ids) add("", id);
}

Record Totals(const client::JoinProgress& totals) {
  return {TextField("route", totals.route),
          CountField("bands", totals.bands),
          CountField("band_bits", totals.band_bits),
          CountField("vector_count", totals.vector_count),
          CountField("candidate_count", totals.candidate_count),
          CountField("exact_distance_count", totals.exact_distance_count),
          CountField("pair_count", totals.pair_count),
          CountField("group_count", totals.group_count),
          CountField("folded_count", totals.folded_count),
          FloatField("seconds", totals.seconds)};
}

std::string Found(const client::JoinProgress& progress, bool groups) {
  return groups ? Counted(progress.group_count, "group") : Counted(progress.pair_count, "pair");
}

std::string JoinSummary(const client::JoinProgress& totals, bool groups) {
  std::string route = totals.route == "graph" ? "through the graph" : "by comparing all pairs";
  if (totals.route == "hash") {
    route = formats::Cat("by hashing, in ", Counted(totals.bands, "band"), " of ", totals.band_bits,
                         " bits");
  }
  return absl::StrFormat("Found %s among %s in %.2f s, %s.", Found(totals, groups),
                         Counted(totals.vector_count, "vector"), totals.seconds, route);
}

absl::StatusOr<client::JoinProgress> Stream(const Context& context,
                                            const DuplicatesArguments& arguments, RowsOut& out) {
  const bool by_member = out.is_csv() || (out.is_listing() && !context.output.json());
  std::optional<ProgressLine> line(std::in_place);
  uint64_t group_number = 0;
  const auto on_batch = [&](const client::DuplicateBatch& batch) {
    std::vector<Record> rows;
    rows.reserve(batch.pairs.size());
    for (const client::DuplicatePair& pair : batch.pairs) {
      rows.push_back({TextField("first_id", pair.first_id), TextField("second_id", pair.second_id),
                      FloatField("distance", pair.distance)});
    }
    for (const client::DuplicateGroup& group : batch.groups) {
      if (by_member) {
        AddMembers(group, group_number++, arguments.two_sided(), rows);
        continue;
      }
      rows.push_back({TextsField("ids", group.ids)});
      if (arguments.two_sided()) rows.back().push_back(TextsField("other_ids", group.other_ids));
    }
    if (out.on_terminal() && !rows.empty()) line.reset();
    const client::JoinProgress& progress = batch.progress;
    if (line) {
      line->Show(absl::StrFormat("Comparing  %.0f%%  %s  %s  %.0f s", 100 * progress.done,
                                 progress.route, Found(progress, arguments.options.groups),
                                 progress.seconds));
    }
    return out.Add(rows);
  };
  return client::FindDuplicates(context.client, arguments.name, arguments.max_distance.value_or(0),
                                arguments.options, on_batch);
}

absl::Status Duplicates(const Context& context, const DuplicatesArguments& arguments) {
  const bool groups = arguments.options.groups;
  ASSIGN_OR_RETURN(RowsOut out,
                   RowsOut::Open(context.output, arguments.rows, groups ? "groups" : "pairs"));
  RETURN_IF_ERROR(out.Begin(CsvColumns(arguments)));
  ASSIGN_OR_RETURN(const client::JoinProgress totals, Stream(context, arguments, out));
  RETURN_IF_ERROR(out.Finish(Totals(totals), JoinSummary(totals, groups)));
  if (totals.folded_count > 0) {
    context.output.Note(formats::Cat(
        Counted(totals.folded_count, "point"),
        " lie in large sets of equal vectors, whose pairs are not all listed. Pass --groups, or "
        "raise --max-listed-copies."));
  }
  return absl::OkStatus();
}

}  // namespace

Command DuplicatesCommand() {
  const auto arguments = std::make_shared<DuplicatesArguments>();
  client::DuplicateOptions& options = arguments->options;
  return {
      .name = "duplicates",
      .summary = "Find every pair of points within a distance, or their groups",
      .parameters = arguments->rows.After({
          NameParameter(arguments->name),
          {"--max-distance", "D", &arguments->max_distance,
           "Points at this distance or nearer are duplicates", true},
          {"--groups", "", &options.groups, "List the sets that chains of pairs connect"},
          FilterParameter(options.filter),
          {"--other", "NAME", &options.other_collection,
           "Pair each point with those of this collection"},
          {"--other-filter", "JSON", &options.other_filter, "Only the points there that match"},
          {"--target-recall", "R", &options.target_recall,
           "The share of the true pairs to find (default: 0.99)"},
          {"--max-listed-copies", "N", &options.max_listed_copies,
           "The most equal vectors whose pairs are all listed (default: 1000)"},
          {"--route",
           "ROUTE",
           &options.route,
           "Take this route, not the cheapest",
           false,
           {"hash", "graph", "scan"}},
      }),
      .examples = {"sixhop duplicates docs --max-distance 0.05",
                   "sixhop duplicates docs --max-distance 0.05 --groups --output groups.csv",
                   "sixhop duplicates test --other train --max-distance 0.02 --output leaks.jsonl"},
      .run = Runs(Duplicates, arguments),
  };
}

}  // namespace sixhop::cli
