// What the commands that measure a collection share: their queries, and their results as records.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/command.h"
#include "client/cpp/diagnostics.h"

namespace sixhop::cli {

// The user's choice of queries.
struct QueryArguments {
  std::string name;
  std::string path;
  std::string dataset = "test";
  std::optional<uint32_t> limit;
  std::optional<uint32_t> sample_size;
  std::optional<uint64_t> seed;
  std::optional<uint32_t> k;
  std::string filter;
};

// Those of `arguments`, followed by `more`.
std::vector<Parameter> QueryParameters(QueryArguments& arguments, std::vector<Parameter> more);
Parameter HardnessRecallParameter(std::optional<float>& recall);

struct Queries {
  client::CollectionInfo collection;
  std::vector<float> vectors;  // Empty for a sample.
  client::QuerySet set;        // Borrows the vectors, which a move leaves in place.
  std::vector<std::string> notes;
};

// Reads the file, if there is one, and prints the notes. With `one_request`, it keeps to the first
// queries, as many as one MeasureRecall takes.
absl::StatusOr<Queries> LoadQueries(const Context& context, const QueryArguments& arguments,
                                    bool one_request);

// Both show a progress line.
absl::StatusOr<client::RecallResult> MeasureRecall(const Context& context, const Queries& queries,
                                                   std::span<const float> target_recalls = {},
                                                   std::span<const uint32_t> efs = {});
absl::StatusOr<std::vector<client::QueryHardness>> MeasureHardness(const Context& context,
                                                                   const Queries& queries,
                                                                   float recall);

// People see so many decimals, or a percentage.
Field RoundedField(std::string name, std::optional<double> value, int decimals);
Field ShareField(std::string name, double share);

// People get shorter names than programs.
Record ToRecord(const client::RecallMeasurement& measured, bool json);
// `row` names a query that is no stored point.
Record ToRecord(const client::QueryHardness& hardness, size_t row, bool json);
Record ToRecord(const client::GraphLayer& layer, size_t number, bool json);

}  // namespace sixhop::cli
