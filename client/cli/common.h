// Parameters and steps that several commands share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command.h"

namespace sixhop::cli {

Parameter NameParameter(std::string& name);
Parameter FilterParameter(std::string& filter);
Parameter MetricParameter(std::string& metric, std::string help, bool required);
Parameter WaitParameter(bool& wait);
// `parameters`, followed by one for each option of a collection.
std::vector<Parameter> WithCollectionOptions(std::vector<Parameter> parameters,
                                             client::CollectionOptions& options);

std::string MetricName(client::Metric metric);
// `name` is one that MetricName returns.
client::Metric MetricNamed(const std::string& name);

// Parses the value of --vector, or standard input for "-".
absl::StatusOr<std::vector<float>> ReadVectorArgument(const std::string& argument);

// Client::WaitIndexed with a progress line.
absl::StatusOr<client::CollectionInfo> WaitIndexed(const Context& context, const std::string& name);

}  // namespace sixhop::cli
