// sixhop backup, restore, verify and info.
#include <unistd.h>

#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/input.h"
#include "client/cli/formats/output.h"
#include "client/cli/formats/text.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "client/cpp/admin.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using formats::Cat;

constexpr size_t kPieceBytes = size_t{1} << 20;

struct AdminArguments {
  std::string name;
  std::string path;
  client::RestoreOptions layout;
};

absl::Status Backup(const Context& context, const AdminArguments& arguments) {
  const bool piped = arguments.path == "-" || arguments.path == "/dev/stdout";
  if (piped && isatty(STDOUT_FILENO) != 0) {
    return absl::InvalidArgumentError("a backup is not text; name a file, or redirect the output");
  }
  // So that the unfinished file is removed.
  DeferInterrupts();
  ASSIGN_OR_RETURN(const auto file, formats::Output::Open(arguments.path));
  uint64_t bytes = 0;
  uint64_t points = 0;
  {
    ProgressLine progress;
    const auto write = [&](std::string_view piece, uint64_t done) {
      bytes += piece.size();
      progress.ShowRows("Backing up", done, std::nullopt);
      return file->Write(piece);
    };
    ASSIGN_OR_RETURN(points, client::Backup(context.client.WithCancellation(CheckInterrupt),
                                            arguments.name, write));
  }
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(file->Publish());
  if (piped) return absl::OkStatus();
  const std::string path = Printable(arguments.path);
  const Field size = BytesField("bytes", bytes);
  context.output.Result(
      {CountField("point_count", points), size, TextField("file", path)},
      Cat("Backed up ", Counted(points, "point"), " to ", path, " (", size.text, ")."));
  return absl::OkStatus();
}

absl::StatusOr<client::CollectionInfo> Send(const Context& context,
                                            const AdminArguments& arguments) {
  const auto in_file = [&](const absl::Status& status) {
    const std::string file =
        arguments.path == "-" ? "standard input" : formats::ShowPath(arguments.path);
    return absl::Status(status.code(), Cat(file, ": ", std::string(status.message())));
  };
  const auto file = formats::Input::Open(arguments.path);
  if (!file.ok()) return in_file(file.status());
  formats::Input& input = **file;
  ProgressLine progress;
  uint64_t sent = 0;
  const auto read = [&]() -> absl::StatusOr<std::string_view> {
    const absl::StatusOr<std::string_view> piece = input.Peek(kPieceBytes);
    if (!piece.ok()) return in_file(piece.status());
    input.Skip(piece->size());
    sent += piece->size();
    progress.Show(Cat("Restoring: ", BytesField("", sent).text, " sent"));
    return *piece;
  };
  return client::Restore(context.client, arguments.name, read, arguments.layout);
}

absl::Status Restore(const Context& context, const AdminArguments& arguments) {
  ASSIGN_OR_RETURN(const client::CollectionInfo info, Send(context, arguments));
  context.output.Result(
      {TextField("name", info.name), CountField("point_count", info.point_count),
       CountField("pending_count", info.pending_count)},
      Cat("Restored ", Counted(info.point_count, "point"), " as ", info.name, "."));
  return absl::OkStatus();
}

absl::Status Verify(const Context& context, const AdminArguments& arguments) {
  ASSIGN_OR_RETURN(const client::Verification result,
                   client::Verify(context.client, arguments.name));
  std::string sentence = Cat("Checked ", Counted(result.point_count, "point"), ", the links of ",
                             Counted(result.linked_count, "vector"), " and the index of ",
                             Counted(result.field_index_count, "field"), ".");
  if (result.problems.empty()) sentence += " Nothing is wrong.";
  context.output.Result(
      {TextsField("problems", result.problems), CountField("point_count", result.point_count),
       CountField("linked_count", result.linked_count),
       CountField("field_index_count", result.field_index_count)},
      sentence);
  if (result.problems.empty()) return absl::OkStatus();
  for (const std::string& problem : result.problems) context.output.Note(problem);
  return absl::DataLossError(Cat("found ", Counted(result.problems.size(), "problem")));
}

absl::Status Info(const Context& context) {
  ASSIGN_OR_RETURN(const client::ServerInfo info, client::GetServerInfo(context.client));
  context.output.Details(
      {TextField("version", info.version), TextField("simd_target", info.simd_target),
       BytesField("disk_bytes", info.disk_bytes),
       BytesField("free_disk_bytes", info.free_disk_bytes),
       BytesField("reserved_disk_bytes", info.reserved_disk_bytes),
       BytesField("buffer_bytes", info.buffer_bytes),
       BytesField("max_buffer_bytes", info.max_buffer_bytes), TextField("node_id", info.node_id)});
  return absl::OkStatus();
}

}  // namespace

Command BackupCommand() {
  const auto arguments = std::make_shared<AdminArguments>();
  return {
      .name = "backup",
      .summary = "Save a collection and its graph to a file, while it goes on serving",
      .parameters = {NameParameter(arguments->name),
                     {"FILE", "", &arguments->path, "The file, or - for standard output", true}},
      .examples = {"sixhop backup docs docs.backup",
                   "sixhop backup docs - | zstd >docs.backup.zst"},
      .run = Runs(Backup, arguments),
  };
}

Command RestoreCommand() {
  const auto arguments = std::make_shared<AdminArguments>();
  return {
      .name = "restore",
      .summary = "Make a new collection from a backup",
      .parameters = {{"NAME", "", &arguments->name, "The new collection's name", true},
                     {"FILE", "", &arguments->path, "The backup, or - for standard input", true},
                     {"--shards", "N", &arguments->layout.shards,
                      "In a cluster, its parts (default: the backup's)"},
                     {"--replicas", "N", &arguments->layout.replicas,
                      "The nodes that hold each shard (default: likewise)"}},
      .examples = {"sixhop restore docs docs.backup",
                   "zstd -dc docs.backup.zst | sixhop restore docs -"},
      .run = Runs(Restore, arguments),
      .lengthy = true,
  };
}

Command VerifyCommand() {
  const auto arguments = std::make_shared<AdminArguments>();
  return {
      .name = "verify",
      .summary = "Check a collection's stored rows, graph and field indexes",
      .parameters = {NameParameter(arguments->name)},
      .examples = {"sixhop verify docs"},
      .run = Runs(Verify, arguments),
      .lengthy = true,
  };
}

Command InfoCommand() {
  return {
      .name = "info",
      .summary = "Show the server's version, and its use of disk and buffers",
      .examples = {"sixhop info"},
      .run = Info,
  };
}

}  // namespace sixhop::cli
