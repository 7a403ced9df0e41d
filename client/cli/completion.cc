#include "client/cli/completion.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_split.h"

namespace sixhop::cli {
namespace {

// Bash's own COMP_WORDS would cut HOST:PORT into three words.
constexpr std::string_view kBashScript = R"sh(_sixhop() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  mapfile -t COMPREPLY < <("$1" __complete "${words[@]:1}")
}
complete -o default -F _sixhop sixhop
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef sixhop
_sixhop() {
  local -a found
  found=(${(f)"$("${words[1]}" __complete "${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _sixhop ]]; then _sixhop "$@"; else compdef _sixhop sixhop; fi
)sh";

constexpr std::string_view kFishScript = R"sh(function __sixhop_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] __complete $words[2..-1] "$current" | string match -r '.+'
    or __fish_complete_path "$current"
end
complete -c sixhop -f -a '(__sixhop_complete)'
)sh";

std::vector<std::string> Names(const Parameter& parameter) {
  return absl::StrSplit(parameter.names, ',');
}

std::vector<Parameter> ParametersOf(const Command& command, const Command& root) {
  std::vector<Parameter> parameters = root.parameters;
  if (&command != &root) {
    parameters.insert(parameters.end(), command.parameters.begin(), command.parameters.end());
  }
  return parameters;
}

}  // namespace

std::vector<std::string> Complete(const Command& root, std::span<const std::string> words) {
  if (words.empty()) return {};
  const Command* command = &root;
  // Set while the next word is a flag's value.
  std::optional<std::vector<std::string>> values;
  for (const std::string& word : words.first(words.size() - 1)) {
    if (std::exchange(values, std::nullopt)) continue;
    const auto next = std::ranges::find(command->subcommands, word, &Command::name);
    if (next != command->subcommands.end()) command = &*next;
    for (const Parameter& parameter : ParametersOf(*command, root)) {
      if (word.starts_with('-') && std::ranges::contains(Names(parameter), word) &&
          !std::holds_alternative<bool*>(parameter.target)) {
        values = parameter.choices;
      }
    }
  }

  const std::string& typed = words.back();
  std::vector<std::string> candidates;
  const auto offer = [&](const std::vector<std::string>& options) {
    std::ranges::copy_if(options, std::back_inserter(candidates),
                         [&](const std::string& option) { return option.starts_with(typed); });
  };
  if (values) {
    offer(*values);
  } else if (typed.starts_with('-')) {
    for (const Parameter& parameter : ParametersOf(*command, root)) offer(Names(parameter));
    offer({"--help"});
  } else {
    for (const Command& subcommand : command->subcommands) offer({subcommand.name});
    for (const Parameter& parameter : command->parameters) {
      if (!parameter.names.starts_with('-')) offer(parameter.choices);
    }
  }
  return candidates;
}

Command CompletionCommand() {
  const auto shell = std::make_shared<std::string>();
  return {
      .name = "completion",
      .summary = "Print a script that completes commands and flags",
      .parameters = {{"SHELL", "", shell.get(), "The shell", true, {"bash", "zsh", "fish"}}},
      .examples = {"source <(sixhop completion bash)", "source <(sixhop completion zsh)",
                   "sixhop completion fish | source"},
      .run =
          [shell](const Context& /*context*/) {
            Print(*shell == "bash" ? kBashScript : *shell == "zsh" ? kZshScript : kFishScript);
            return absl::OkStatus();
          },
  };
}

}  // namespace sixhop::cli
