#include "client/cli/measuring.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/reader.h"
#include "client/cli/formats/text.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using formats::Cat;
using formats::Invalid;

// The server's limits on one MeasureRecall, with room for the filter.
constexpr size_t kMaxRequestQueries = 10'000;
constexpr size_t kMaxRequestHits = 1'000'000;
constexpr size_t kMaxRequestVectorBytes = size_t{48} << 20;

// Reads at least `wanted` queries, if the file has them.
absl::StatusOr<std::vector<float>> ReadQueries(const QueryArguments& arguments, uint32_t dimension,
                                               size_t wanted) {
  ASSIGN_OR_RETURN(const auto reader,
                   formats::OpenReader(
                       arguments.path,
                       {.dimension = dimension, .no_payload = true, .dataset = arguments.dataset}));
  std::vector<float> vectors;
  while (vectors.size() / dimension < wanted) {
    ASSIGN_OR_RETURN(const formats::Batch batch, reader->Next());
    if (batch.empty()) break;
    if (!batch.rows_without_vector.empty()) {
      return Invalid(reader->Describe(batch.places[batch.rows_without_vector.front()]),
                     ": a query needs a vector");
    }
    vectors.insert(vectors.end(), batch.vectors.begin(), batch.vectors.end());
  }
  if (vectors.empty()) return Invalid(formats::ShowPath(arguments.path), " holds no query");
  return vectors;
}

// A client whose calls keep a progress line going.
client::Client Ticking(const Context& context, ProgressLine& progress, const std::string& text) {
  return context.client.WithCancellation([&progress, &text] {
    progress.Show(Cat(text, "  ", static_cast<int>(progress.seconds()), " s"));
    return absl::OkStatus();
  });
}

Field ToField(std::string name, const client::EmpiricalHardness& hardness) {
  Field field = ShareField(std::move(name), hardness.share);
  field.json = ToJson({FloatField("share", hardness.share), CountField("ef", hardness.ef),
                       CountField("sketch_distance_count", hardness.sketch_distance_count),
                       CountField("code_distance_count", hardness.code_distance_count),
                       CountField("exact_distance_count", hardness.exact_distance_count)});
  return field;
}

Field TimeField(const char* statistic, double seconds, bool json) {
  return json ? FloatField(Cat(statistic, "_seconds"), seconds)
              : RoundedField(Cat(statistic, "_us"), seconds * 1e6, 0);
}

}  // namespace

std::vector<Parameter> QueryParameters(QueryArguments& arguments, std::vector<Parameter> more) {
  more.insert(
      more.begin(),
      {NameParameter(arguments.name),
       {"FILE,--queries", "FILE", &arguments.path,
        "Queries, in any format that import reads (default: a sample of stored points)"},
       {"--dataset", "NAME", &arguments.dataset, "The queries in an HDF5 file (default: test)"},
       {"--limit", "N", &arguments.limit, "Only the file's first N queries"},
       {"--sample", "N", &arguments.sample_size, "The size of the sample (default 200)"},
       {"--seed", "N", &arguments.seed, "Chooses the sample (default 0)"},
       {"-k,--k", "N", &arguments.k, "The number of hits (default 10)"},
       FilterParameter(arguments.filter)});
  return more;
}

Parameter HardnessRecallParameter(std::optional<float>& recall) {
  return {"--recall", "R", &recall, "The recall that empirical hardness asks for (default 0.9)"};
}

absl::StatusOr<Queries> LoadQueries(const Context& context, const QueryArguments& arguments,
                                    bool one_request) {
  const bool from_file = !arguments.path.empty();
  if (from_file && arguments.sample_size) return Invalid("give --queries or --sample, not both");
  if (!from_file && arguments.limit) return Invalid("--limit needs --queries; or use --sample");
  if (arguments.limit == 0U) return Invalid("--limit is 0; use 1 or more");
  Queries queries;
  ASSIGN_OR_RETURN(queries.collection, context.client.DescribeCollection(arguments.name));
  client::QuerySet& set = queries.set;
  set.dimension = queries.collection.dimension;
  set.sample_size = arguments.sample_size;
  set.seed = arguments.seed.value_or(0);
  set.k = arguments.k.value_or(set.k);
  set.filter = arguments.filter;

  if (from_file) {
    const size_t asked = arguments.limit.value_or(UINT32_MAX);
    const size_t fitting =
        std::min({std::clamp<size_t>(kMaxRequestHits / std::max(set.k, 1U), 1, kMaxRequestQueries),
                  kMaxRequestVectorBytes / (set.dimension * sizeof(float))});
    const size_t kept = one_request ? std::min(asked, fitting) : asked;
    ASSIGN_OR_RETURN(queries.vectors, ReadQueries(arguments, set.dimension, kept + 1));
    if (queries.vectors.size() > kept * set.dimension) {
      queries.vectors.resize(kept * set.dimension);
      if (kept < asked) queries.notes.push_back(Cat("Only the first ", kept, " queries are used."));
    }
    set.vectors = queries.vectors;
  }
  if (!queries.collection.indexed) {
    queries.notes.emplace_back(
        "The collection is still being indexed, so the figures will change.");
  }
  for (const std::string& note : queries.notes) context.output.Note(note);
  return queries;
}

absl::StatusOr<client::RecallResult> MeasureRecall(const Context& context, const Queries& queries,
                                                   std::span<const float> target_recalls,
                                                   std::span<const uint32_t> efs) {
  ProgressLine progress;
  const std::string text = "Measuring recall";
  return client::MeasureRecall(Ticking(context, progress, text), queries.collection.name,
                               queries.set, target_recalls, efs);
}

absl::StatusOr<std::vector<client::QueryHardness>> MeasureHardness(const Context& context,
                                                                   const Queries& queries,
                                                                   float recall) {
  ProgressLine progress;
  std::string text = "Measuring hardness";
  return client::MeasureHardness(
      Ticking(context, progress, text), queries.collection.name, queries.set, recall,
      [&](size_t done) { text = Cat("Measuring hardness  ", done, " done"); });
}

Field RoundedField(std::string name, std::optional<double> value, int decimals) {
  Field field = OptionalFloatField(std::move(name), value);
  if (value) field.text = absl::StrFormat("%.*f", decimals, *value);
  return field;
}

Field ShareField(std::string name, double share) {
  Field field = FloatField(std::move(name), share);
  field.text = absl::StrFormat("%.3g%%", 100 * share);
  return field;
}

Record ToRecord(const client::RecallMeasurement& measured, bool json) {
  return {OptionalFloatField(json ? "target_recall" : "target", measured.target_recall),
          measured.ef ? CountField("ef", *measured.ef) : OptionalFloatField("ef", std::nullopt),
          RoundedField(json ? "mean_recall" : "recall", measured.mean_recall, 4),
          RoundedField(json ? "p10_recall" : "p10", measured.p10_recall, 2),
          RoundedField(json ? "p1_recall" : "p1", measured.p1_recall, 2),
          RoundedField(json ? "min_recall" : "min", measured.min_recall, 2),
          TimeField("mean", measured.mean_seconds, json),
          TimeField("p50", measured.p50_seconds, json),
          TimeField("p99", measured.p99_seconds, json),
          RoundedField(json ? "mean_distance_count" : "distances", measured.mean_distance_count, 0),
          RoundedField(json ? "mean_exact_distance_count" : "exact",
                       measured.mean_exact_distance_count, 0),
          ShareField(json ? "scan_share" : "scans", measured.scan_share)};
}

Record ToRecord(const client::QueryHardness& hardness, size_t row, bool json) {
  return {hardness.id.empty() ? CountField("row", row) : TextField("id", hardness.id),
          RoundedField(json ? "relative_contrast" : "contrast", hardness.relative_contrast, 3),
          RoundedField(json ? "local_intrinsic_dimension" : "lid",
                       hardness.local_intrinsic_dimension, 1),
          RoundedField("expansion", hardness.expansion, 3),
          ToField("empirical", hardness.empirical),
          ToField(json ? "empirical_with_lsh" : "with_lsh", hardness.empirical_with_lsh),
          CountField(json ? "search_distance_count" : "distances", hardness.search_distance_count),
          RoundedField(json ? "search_recall" : "recall", hardness.search_recall, 2)};
}

Record ToRecord(const client::GraphLayer& layer, size_t number, bool json) {
  const double mean_degree = 1.0 * layer.link_count / std::max<uint64_t>(layer.node_count, 1);
  Record record = {
      CountField("layer", number),
      CountField(json ? "node_count" : "nodes", layer.node_count),
      RoundedField(json ? "mean_degree" : "degree", mean_degree, 1),
      CountField(json ? "min_degree" : "min", layer.min_degree),
      CountField(json ? "max_degree" : "max", layer.max_degree),
      CountField(json ? "max_in_degree" : "max_in", layer.max_in_degree),
      CountField(json ? "unreachable_count" : "unreachable", layer.unreachable_count),
      RoundedField("clustering", layer.clustering, 4),
      RoundedField(json ? "random_clustering" : "random", layer.random_clustering, 4),
      RoundedField(json ? "mean_path_length" : "path", layer.mean_path_length, 2),
      RoundedField(json ? "random_mean_path_length" : "random", layer.random_mean_path_length, 2)};
  if (json) record.push_back(CountField("link_count", layer.link_count));
  return record;
}

}  // namespace sixhop::cli
