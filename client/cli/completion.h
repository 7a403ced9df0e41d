// Shell completion. The scripts only call back into the program, so they never go out of date.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/command.h"

namespace sixhop::cli {

// The first argument with which the scripts call the program. The words typed so far follow.
inline constexpr std::string_view kCompleteArgument = "__complete";

// What the last of `words` could become. With no candidates, the shell offers file names.
std::vector<std::string> Complete(const Command& root, std::span<const std::string> words);

}  // namespace sixhop::cli
