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
Parameter YesParameter(bool& yes);

// The flags for the options of a collection.
class CollectionFlags {
 public:
  // `parameters`, followed by these flags. They point into this object.
  std::vector<Parameter> After(std::vector<Parameter> parameters);
  // Those that were given.
  absl::StatusOr<client::CollectionOptions> Options() const;

 private:
  client::CollectionOptions numbers_;
  bool lsh_ = false;
  bool no_lsh_ = false;
  std::string memory_;
};

std::string MetricName(client::Metric metric);
// `name` is one that MetricName returns.
client::Metric MetricNamed(const std::string& name);

std::string MemoryName(client::Memory memory);

// Parses the value of --vector, or standard input for "-".
absl::StatusOr<std::vector<float>> ReadVectorArgument(const std::string& argument);

// Client::WaitIndexed with a progress line.
absl::StatusOr<client::CollectionInfo> WaitIndexed(const Context& context, const std::string& name);

}  // namespace sixhop::cli
