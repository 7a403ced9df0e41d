// sixhop export.
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/writer.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

struct ExportArguments {
  std::string name;
  std::string path;
  std::string filter;
  bool allow_partial = false;
  formats::WriteOptions write;
};

// Returns the number of points written.
absl::StatusOr<uint64_t> WritePoints(const Context& context, const client::CollectionInfo& info,
                                     const std::string& filter, formats::Writer& writer,
                                     std::vector<uint32_t>* missing_shards) {
  ProgressLine progress;
  uint64_t written = 0;
  const auto write_page = [&](const std::vector<client::Point>& page) {
    for (const client::Point& point : page) {
      RETURN_IF_ERROR(writer.Add(point.id, point.vector, point.payload));
    }
    written += page.size();
    std::optional<double> share;
    if (filter.empty() && info.point_count > 0) share = 1.0 * written / info.point_count;
    progress.ShowRows("Exporting", written, share);
    return absl::OkStatus();
  };
  // By its own name, so that moving an alias cannot bring vectors of another dimension.
  RETURN_IF_ERROR(
      context.client.WithCancellation(CheckInterrupt)
          .Export(info.name, filter, {.with_vectors = true}, write_page, missing_shards));
  RETURN_IF_ERROR(writer.Finish());
  return written;
}

absl::Status Export(const Context& context, const ExportArguments& arguments) {
  ASSIGN_OR_RETURN(const auto info, context.client.DescribeCollection(arguments.name));
  formats::WriteOptions options = arguments.write;
  options.dimension = info.dimension;
  // So that the writer can remove its unfinished files.
  DeferInterrupts();
  ASSIGN_OR_RETURN(const auto writer, formats::OpenWriter(arguments.path, options));
  std::vector<uint32_t> missing;
  ASSIGN_OR_RETURN(const uint64_t written,
                   WritePoints(context, info, arguments.filter, *writer,
                               arguments.allow_partial ? &missing : nullptr));
  if (!missing.empty()) {
    context.output.Note("The export is partial. These shards did not answer: " +
                        CountsField("", missing).text + ".");
  }
  if (arguments.path == "-") return absl::OkStatus();

  std::vector<std::string> files = {Printable(arguments.path)};
  if (!writer->side_file().empty()) files.push_back(Printable(writer->side_file()));
  context.output.Result({CountField("exported", written), TextsField("files", files),
                         CountsField("missing_shards", missing)},
                        formats::Cat("Exported ", Counted(written, "point"), " to ", files.front(),
                                     files.size() > 1 ? " and " + files.back() : "", "."));
  return absl::OkStatus();
}

}  // namespace

Command ExportCommand() {
  const auto arguments = std::make_shared<ExportArguments>();
  return {
      .name = "export",
      .summary = "Write a collection's points, as of one moment, to a file that import reads",
      .parameters =
          {
              NameParameter(arguments->name),
              {"FILE", "", &arguments->path, "The file, or - for standard output", true},
              {"--format",
               "FORMAT",
               &arguments->write.format,
               "The file's format, if its name does not tell",
               false,
               {"jsonl", "npy"}},
              {"--side-file", "FILE", &arguments->write.side_file,
               "Where an npy file's ids and payloads go (default: FILE.jsonl)"},
              FilterParameter(arguments->filter),
              {"--allow-partial", "", &arguments->allow_partial,
               "In a cluster, leave out the shards that are down or lost"},
          },
      .examples = {"sixhop export docs docs.jsonl", "sixhop export docs docs.npy",
                   R"(sixhop export docs - --filter '{"lang": "en"}' | gzip >en.jsonl.gz)"},
      .run = Runs(Export, arguments),
  };
}

}  // namespace sixhop::cli
