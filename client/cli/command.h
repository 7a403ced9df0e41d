// The tree of commands, as plain data. Parsing, help and shell completion all read it, and only
// parser.cc pays for compiling CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/output.h"
#include "client/cpp/client.h"

namespace sixhop::cli {

// A flag or a positional argument.
struct Parameter {
  // Comma-separated: "NAME" is positional, "--name" is a flag, and "NAME,--name" is either.
  std::string names;
  // What the help calls the value of a flag.
  std::string value_name;
  // Where the value goes. A bool is a switch, and a vector takes any number of values.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
               std::optional<uint32_t>*, std::optional<uint64_t>*, std::optional<float>*,
               std::optional<double>*>
      target;
  std::string help;
  bool required = false;
  // The values that it takes, in any letter case. Empty for any.
  std::vector<std::string> choices;
};

// What a running command works with.
struct Context {
  const client::Client& client;
  const Output& output;
};

// Has either `run` or `subcommands`. `run` owns what the parameters point at.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::vector<std::string> examples;
  std::function<absl::Status(const Context&)> run;
  std::vector<Command> subcommands;
  // Its requests take time in proportion to the collection, so they have no default deadline.
  bool lengthy = false;
};

// A Command::run that owns the arguments of `function`.
template <class Arguments>
auto Runs(absl::Status (*function)(const Context&, const Arguments&),
          const std::shared_ptr<Arguments>& arguments) {
  return [=](const Context& context) { return function(context, *arguments); };
}

Command HealthCommand();
Command CollectionCommand();
Command AliasCommand();
Command ImportCommand();
Command ExportCommand();
Command BackupCommand();
Command RestoreCommand();
Command VerifyCommand();
Command InfoCommand();
Command ClusterCommand();
Command UpsertCommand();
Command PatchCommand();
Command DeleteCommand();
Command GetCommand();
Command ScrollCommand();
Command CountCommand();
Command SearchCommand();
Command RecallCommand();
Command HardnessCommand();
Command WorkloadCommand();
Command GraphCommand();
Command ReportCommand();
Command SketchCommand();
Command DuplicatesCommand();
Command CompletionCommand();

}  // namespace sixhop::cli
