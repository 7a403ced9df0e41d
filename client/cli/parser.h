#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/command.h"

namespace sixhop::cli {

// Stores `arguments` in the parameters' targets, and returns the command that they name. Every
// command also takes the parameters of `root`. Returns null after printing the help or the
// version, and INVALID_ARGUMENT for wrong usage.
absl::StatusOr<const Command*> Parse(const Command& root, std::span<const std::string> arguments);

}  // namespace sixhop::cli
