// sixhop, the command-line client.
#include <algorithm>
#include <clocale>
#include <cstdlib>

#include "absl/synchronization/mutex.h"
#include "client/cli/command.h"
#include "client/cli/completion.h"
#include "client/cli/global_flags.h"
#include "client/cli/interrupt.h"
#include "client/cli/parser.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

Command RootCommand(GlobalFlags& flags) {
  return {
      .name = "sixhop",
      .summary = "The command-line client of the Sixhop vector database",
      .parameters = flags.Parameters(),
      .examples = {"sixhop import docs vectors.npy --metric cosine", "sixhop search docs --id 42",
                   "sixhop search --help"},
      .subcommands =
          {
              HealthCommand(),     CollectionCommand(), AliasCommand(),    ImportCommand(),
              ExportCommand(),     BackupCommand(),     RestoreCommand(),  VerifyCommand(),
              InfoCommand(),       ClusterCommand(),    UpsertCommand(),   PatchCommand(),
              DeleteCommand(),     GetCommand(),        ScrollCommand(),   CountCommand(),
              SearchCommand(),     RecallCommand(),     HardnessCommand(), WorkloadCommand(),
              GraphCommand(),      ReportCommand(),     SketchCommand(),   DuplicatesCommand(),
              CompletionCommand(),  // Last, since it is about the program and not the data.
          },
  };
}

absl::Status Run(const Command& command, const GlobalFlags& flags, const Output& output) {
  ASSIGN_OR_RETURN(const client::ClientOptions options, flags.ClientOptions(command.lengthy));
  const client::Client client(flags.Address(), options);
  const absl::Status status = command.run({client, output});
  // The server's own remedy is a header, which is no help on a command line.
  if (absl::IsUnauthenticated(status) && options.api_key.empty()) {
    return absl::UnauthenticatedError(
        "this server needs an API key; set SIXHOP_API_KEY, or give --api-key-file FILE");
  }
  RETURN_IF_ERROR(status);
  return FlushOutput();
}

int Main(std::span<const std::string> arguments) {
  GlobalFlags flags;
  const Command root = RootCommand(flags);
  if (!arguments.empty() && arguments.front() == kCompleteArgument) {
    for (const std::string& word : Complete(root, arguments.subspan(1))) Print(word + "\n");
    return 0;
  }

  const absl::StatusOr<const Command*> command = Parse(root, arguments);
  if (!command.ok()) {
    // Parsing may have stopped before it came to the flag.
    Output(std::ranges::contains(arguments, "--json")).Error(command.status());
    return kExitUsage;
  }
  if (*command == nullptr) return 0;
  const Output output(flags.json());
  const absl::Status status = Run(**command, flags, output);
  if (status.ok()) return 0;
  output.Error(status);
  ResumeInterrupts();
  return kExitFailure;
}

}  // namespace
}  // namespace sixhop::cli

int main(int argc, char** argv) {
  // Ids and payloads are UTF-8 whatever the environment says.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // gRPC would log a failed handshake beside our own message, which may be JSON.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  // Debian's Abseil would otherwise check the order of every lock that gRPC takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return sixhop::cli::Main(std::vector<std::string>(argv + 1, argv + argc));
}
