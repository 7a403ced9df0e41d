// sixhop get, scroll, count and search.
#include <unordered_set>

#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

struct ReadArguments {
  std::string name;
  std::vector<std::string> ids;
  std::string filter;
  std::string after;
  std::optional<uint64_t> limit;
  bool with_vectors = false;
  bool no_vectors = false;
  bool no_payload = false;

  std::optional<std::string> query_vector;
  std::optional<std::string> query_id;
  std::optional<uint32_t> k;
  client::SearchOptions search;
};

Parameter WithVectorsParameter(ReadArguments& arguments) {
  return {"--with-vectors", "", &arguments.with_vectors, "Print vectors too"};
}

Parameter NoPayloadParameter(ReadArguments& arguments) {
  return {"--no-payload", "", &arguments.no_payload, "Leave payloads out"};
}

// Takes points or hits.
template <class Found>
std::vector<Record> Records(const std::vector<Found>& found, bool with_vectors, bool with_payload) {
  std::vector<Record> records;
  for (const Found& point : found) {
    Record& record = records.emplace_back(Record{TextField("id", point.id)});
    if constexpr (std::is_same_v<Found, client::Hit>) {
      record.push_back(FloatField("distance", point.distance));
    }
    if (with_vectors) record.push_back(VectorField(point.vector));
    if (with_payload) record.push_back(PayloadField(point.payload));
  }
  return records;
}

Record DiagnosticsRecord(const client::Diagnostics& diagnostics) {
  return {TextField("plan", diagnostics.plan),
          CountField("distance_count", diagnostics.distance_count),
          CountField("sketch_distance_count", diagnostics.sketch_distance_count),
          CountField("code_distance_count", diagnostics.code_distance_count),
          CountField("exact_distance_count", diagnostics.exact_distance_count),
          FloatField("distance_share", diagnostics.distance_share),
          CountsField("hops", diagnostics.hops),
          CountField("match_count", diagnostics.match_count),
          CountField("vector_count", diagnostics.vector_count),
          FloatField("seconds", diagnostics.seconds),
          OptionalFloatField("relative_contrast", diagnostics.relative_contrast),
          OptionalFloatField("local_intrinsic_dimension", diagnostics.local_intrinsic_dimension)};
}

absl::Status Get(const Context& context, const ReadArguments& arguments) {
  const client::ReadOptions options{!arguments.no_vectors, !arguments.no_payload};
  ASSIGN_OR_RETURN(const auto points, context.client.Get(arguments.name, arguments.ids, options));
  std::unordered_set<std::string_view> seen;
  for (const client::Point& point : points) seen.insert(point.id);
  std::vector<std::string> missing;
  for (const std::string& id : arguments.ids) {
    if (seen.insert(id).second) missing.push_back(id);
  }
  Listing listing(context.output, "points");
  listing.Add(Records(points, options.with_vectors, options.with_payload));
  listing.Finish({TextsField("missing", missing)});
  for (const std::string& id : missing) context.output.Note("Not found: " + formats::Quote(id));
  return absl::OkStatus();
}

absl::Status Scroll(const Context& context, const ReadArguments& arguments) {
  const client::ScrollOptions options{arguments.filter, arguments.after, arguments.limit,
                                      arguments.with_vectors, !arguments.no_payload};
  Listing listing(context.output, "points");
  RETURN_IF_ERROR(
      context.client.Scroll(arguments.name, options, [&](const std::vector<client::Point>& page) {
        listing.Add(Records(page, options.with_vectors, options.with_payload));
        return FlushOutput();
      }));
  listing.Finish();
  return absl::OkStatus();
}

absl::Status Count(const Context& context, const ReadArguments& arguments) {
  ASSIGN_OR_RETURN(const uint64_t count, context.client.Count(arguments.name, arguments.filter));
  context.output.Result({CountField("count", count)}, std::to_string(count));
  return absl::OkStatus();
}

absl::Status Search(const Context& context, const ReadArguments& arguments) {
  if (arguments.query_vector.has_value() == arguments.query_id.has_value()) {
    return formats::Invalid("give either --vector or --id");
  }
  client::SearchOptions options = arguments.search;
  options.k = arguments.k.value_or(options.k);
  options.with_payload = !arguments.no_payload;
  options.with_vectors = arguments.with_vectors;
  client::SearchResult result;
  if (arguments.query_id) {
    ASSIGN_OR_RETURN(result,
                     context.client.SearchById(arguments.name, *arguments.query_id, options));
  } else {
    ASSIGN_OR_RETURN(const std::vector<float> vector, ReadVectorArgument(*arguments.query_vector));
    ASSIGN_OR_RETURN(result, context.client.Search(arguments.name, vector, options));
  }

  Listing listing(context.output, "hits");
  listing.Add(Records(result.hits, options.with_vectors, options.with_payload));
  Record more = {BoolField("truncated", result.truncated),
                 CountsField("missing_shards", result.missing_shards)};
  if (result.diagnostics)
    more.push_back({"diagnostics", ToJson(DiagnosticsRecord(*result.diagnostics))});
  listing.Finish(more);
  if (result.diagnostics && !context.output.json()) {
    Print("\n");
    context.output.Details(DiagnosticsRecord(*result.diagnostics));
  }
  if (result.truncated) context.output.Note("More points lie within --max-distance: raise -k.");
  if (!result.missing_shards.empty()) {
    context.output.Note("The hits are partial. These shards did not answer: " +
                        CountsField("", result.missing_shards).text + ".");
  }
  return absl::OkStatus();
}

}  // namespace

Command GetCommand() {
  const auto arguments = std::make_shared<ReadArguments>();
  return {
      .name = "get",
      .summary = "Read points by id",
      .parameters = {NameParameter(arguments->name),
                     {"ID,--id", "ID", &arguments->ids, "The ids of the points", true},
                     {"--no-vectors", "", &arguments->no_vectors, "Leave vectors out"},
                     NoPayloadParameter(*arguments)},
      .examples = {"sixhop get docs a b", "sixhop get docs --json -- -id-with-a-dash"},
      .run = Runs(Get, arguments),
  };
}

Command ScrollCommand() {
  const auto arguments = std::make_shared<ReadArguments>();
  return {
      .name = "scroll",
      .summary = "List points in order of id",
      .parameters = {NameParameter(arguments->name),
                     FilterParameter(arguments->filter),
                     {"--after", "ID", &arguments->after, "Start behind this id"},
                     {"--limit", "N", &arguments->limit, "Stop after this many points"},
                     WithVectorsParameter(*arguments),
                     NoPayloadParameter(*arguments)},
      .examples = {"sixhop scroll docs --limit 20",
                   R"(sixhop scroll docs --filter '{"lang": "en"}' --json)"},
      .run = Runs(Scroll, arguments),
  };
}

Command CountCommand() {
  const auto arguments = std::make_shared<ReadArguments>();
  return {
      .name = "count",
      .summary = "Count points",
      .parameters = {NameParameter(arguments->name), FilterParameter(arguments->filter)},
      .examples = {"sixhop count docs", R"(sixhop count docs --filter '{"lang": "en"}')"},
      .run = Runs(Count, arguments),
  };
}

Command SearchCommand() {
  const auto arguments = std::make_shared<ReadArguments>();
  client::SearchOptions& search = arguments->search;
  return {
      .name = "search",
      .summary = "Find the points nearest to a vector or to a stored point",
      .parameters =
          {
              NameParameter(arguments->name),
              {"VECTOR,--vector", "NUMBERS", &arguments->query_vector,
               "The query, or - for standard input"},
              {"--id", "ID", &arguments->query_id, "Search near this point, and leave it out"},
              {"-k,--k", "N", &arguments->k, "The number of hits (default 10)"},
              FilterParameter(search.filter),
              {"--max-distance", "X", &search.max_distance, "Only hits this near or nearer"},
              {"--target-recall", "R", &search.target_recall,
               "The share of the true neighbours to find (default: the collection's)"},
              {"--ef", "N", &search.ef, "Walk the graph with this fixed pool of candidates"},
              {"--exact", "", &search.exact, "Compare the query with every matching vector"},
              {"--diagnostics", "", &search.diagnostics, "Print what the search did"},
              {"--allow-partial", "", &search.allow_partial,
               "In a cluster, leave out the shards that are down"},
              WithVectorsParameter(*arguments),
              NoPayloadParameter(*arguments),
          },
      .examples = {"sixhop search docs --vector 0.1,0.2,0.3 -k 5",
                   R"(sixhop search docs --id a --filter '{"lang": "en"}' --diagnostics)",
                   "sixhop search docs --vector - --json <query.json"},
      .run = Runs(Search, arguments),
  };
}

}  // namespace sixhop::cli
