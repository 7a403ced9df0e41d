// sixhop import.
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/reader.h"
#include "client/cli/formats/text.h"
#include "client/cli/importer.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using client::CollectionInfo;
using formats::Cat;
using formats::Invalid;

struct ImportArguments {
  std::string name;
  std::string path;
  std::string metric;
  std::optional<uint32_t> dimension;
  CollectionFlags collection_flags;
  ImportOptions import;
  bool wait = false;

  formats::ReadOptions read;
  std::string vector_columns;
  std::string payload_columns;
  bool header = false;
  bool no_header = false;
};

// The collection that rows go to, and what the user should know about it and the file.
struct Destination {
  CollectionInfo info;
  bool created = false;
  std::vector<std::string> notes;
};

absl::Status CheckAgrees(const ImportArguments& arguments, uint32_t dimension,
                         const CollectionInfo& info) {
  if (!arguments.metric.empty() && arguments.metric != MetricName(info.metric)) {
    return Invalid("--metric is ", arguments.metric, ", but the collection ", info.name,
                   " exists with metric ", MetricName(info.metric));
  }
  if (dimension != 0 && dimension != info.dimension) {
    return Invalid("the dimension is ", dimension, ", but the collection ", info.name,
                   " exists with dimension ", info.dimension);
  }
  return absl::OkStatus();
}

absl::StatusOr<formats::ReadOptions> ReadOptionsOf(const ImportArguments& arguments,
                                                   uint32_t dimension) {
  if (arguments.header && arguments.no_header) return Invalid("give --header or --no-header");
  formats::ReadOptions options = arguments.read;
  options.dimension = dimension;
  options.vector_columns = absl::StrSplit(arguments.vector_columns, ',', absl::SkipEmpty());
  options.payload_columns = absl::StrSplit(arguments.payload_columns, ',', absl::SkipEmpty());
  if (arguments.header || arguments.no_header) options.header = arguments.header;
  return options;
}

absl::StatusOr<CollectionInfo> CreateFor(const Context& context, const ImportArguments& arguments,
                                         const client::CollectionOptions& options,
                                         const formats::FileInfo& file) {
  const std::string& metric = arguments.metric.empty() ? file.metric : arguments.metric;
  const std::string lack = Cat("the collection ", formats::Quote(arguments.name),
                               " does not exist, and ", formats::ShowPath(arguments.path));
  if (metric.empty()) {
    return Invalid(lack, " states no metric; give --metric cosine, l2 or dot to create it");
  }
  if (file.dimension == 0) {
    return Invalid(lack, " shows no vector; give --dimension to create it");
  }
  return context.client.CreateCollection(arguments.name, file.dimension, MetricNamed(metric),
                                         options);
}

// `info` is the collection's description, or NOT_FOUND.
absl::StatusOr<Destination> FindOrCreate(const Context& context, const ImportArguments& arguments,
                                         const formats::FileInfo& file,
                                         absl::StatusOr<CollectionInfo> info) {
  ASSIGN_OR_RETURN(const client::CollectionOptions options, arguments.collection_flags.Options());
  bool created = false;
  if (!info.ok()) {
    info = CreateFor(context, arguments, options, file);
    created = info.ok();
    // Imports that start together race to create it.
    if (absl::IsAlreadyExists(info.status())) {
      info = context.client.DescribeCollection(arguments.name);
    }
  }
  RETURN_IF_ERROR(info.status());
  RETURN_IF_ERROR(CheckAgrees(arguments, file.dimension, *info));

  // Rows go by its own name, so that moving an alias cannot split the file over two collections.
  Destination destination{*info, created, file.notes};
  const std::string metric = MetricName(info->metric);
  if (created) {
    destination.notes.push_back(Cat("Created ", info->name, " with dimension ", info->dimension,
                                    " and metric ", metric, "."));
  } else if (options != client::CollectionOptions{}) {
    destination.notes.push_back(Cat(info->name, " exists, and keeps its options."));
  }
  if (!file.metric.empty() && file.metric != metric) {
    destination.notes.push_back(
        Cat("The file states metric ", file.metric, ", but ", info->name, " uses ", metric, "."));
  }
  return destination;
}

std::string PresentClause(const Importer& importer) {
  const uint64_t rows = importer.rows_present();
  if (rows == 0) return "";
  return Cat(", and ", Counted(rows, "row"), rows == 1 ? " was" : " were", " there already");
}

absl::Status WithRowsIn(const absl::Status& status, uint64_t rows, bool in_doubt = false,
                        const std::string& present = "") {
  return {status.code(), Cat(std::string(status.message()), ". ", in_doubt ? "At least " : "",
                             Counted(rows, "row"), " went in", present, ".")};
}

absl::Status Import(const Context& context, const ImportArguments& arguments) {
  if (arguments.dimension == 0U) return Invalid("--dimension is 0; use 1 or more");
  absl::StatusOr<CollectionInfo> existing = context.client.DescribeCollection(arguments.name);
  uint32_t dimension = arguments.dimension.value_or(0);
  if (existing.ok()) {
    RETURN_IF_ERROR(CheckAgrees(arguments, dimension, *existing));
    dimension = existing->dimension;
  } else if (!absl::IsNotFound(existing.status())) {
    return existing.status();
  }
  ASSIGN_OR_RETURN(const formats::ReadOptions options, ReadOptionsOf(arguments, dimension));

  std::optional<ProgressLine> progress(std::in_place);
  const auto opened = formats::OpenReader(arguments.path, options);
  if (!opened.ok()) return WithRowsIn(opened.status(), 0);
  formats::Reader& reader = **opened;
  ASSIGN_OR_RETURN(Destination destination,
                   FindOrCreate(context, arguments, reader.info(), std::move(existing)));
  for (const std::string& note : destination.notes) context.output.Note(note);
  const size_t early_notes = reader.info().notes.size();

  DeferInterrupts();
  Importer importer(context, destination.info, reader, arguments.import);
  const absl::Status status = importer.Run([&] {
    progress->ShowRows("Importing", importer.rows_written() + importer.rows_present(),
                       reader.progress());
  });
  const double seconds = progress->seconds();
  progress.reset();
  for (const std::string& note : std::span(reader.info().notes).subspan(early_notes)) {
    context.output.Note(destination.notes.emplace_back(note));
  }
  const uint64_t rows = importer.rows_written();
  if (!status.ok()) return WithRowsIn(status, rows, importer.in_doubt(), PresentClause(importer));
  ResumeInterrupts();

  if (arguments.wait) {
    const absl::Status waited = WaitIndexed(context, destination.info.name).status();
    if (!waited.ok()) return WithRowsIn(waited, rows);
  }
  context.output.Result(
      {TextField("collection", destination.info.name), BoolField("created", destination.created),
       CountField("imported", rows), CountField("already_present", importer.rows_present()),
       FloatField("seconds", seconds), TextsField("notes", destination.notes)},
      Cat("Imported ", Counted(rows, "row"), " into ", destination.info.name,
          absl::StrFormat(" in %.2f s", seconds), PresentClause(importer), "."));
  return absl::OkStatus();
}

}  // namespace

Command ImportCommand() {
  const auto arguments = std::make_shared<ImportArguments>();
  formats::ReadOptions& read = arguments->read;
  return {
      .name = "import",
      .summary = "Load a file into a collection, which is created if it is missing",
      .parameters = arguments->collection_flags.After({
          NameParameter(arguments->name),
          {"FILE", "", &arguments->path, "The file, or - for standard input", true},
          MetricParameter(arguments->metric, "The metric of a new collection", false),
          {"--dimension", "D", &arguments->dimension, "Components that each vector must have"},
          {"--id-prefix", "TEXT", &arguments->import.id_prefix, "Put this before every id"},
          {"--overwrite", "", &arguments->import.overwrite,
           "Let rows without ids replace different points"},
          WaitParameter(arguments->wait),
          {"--format", "FORMAT", &read.format, "The file's format", false, formats::FormatNames()},
          {"--side-file", "FILE", &read.side_files,
           "Ids, payloads or both, a row for each vector (repeatable)"},
          {"--id-column", "COLUMN", &read.id_column, "The column of ids (default: id)"},
          {"--no-ids", "", &read.no_ids, "Number the rows, whatever the columns"},
          {"--vector-columns", "LIST", &arguments->vector_columns,
           "The vector's column or columns: a,b or first:last or prefix*"},
          {"--payload-columns", "LIST", &arguments->payload_columns,
           "The payload's columns (default: all others)"},
          {"--no-payload", "", &read.no_payload, "Leave the other columns out"},
          {"--delimiter", "CHARACTER", &read.delimiter, "What separates cells, or \"tab\""},
          {"--decimal", "CHARACTER", &read.decimal, "The decimal separator, \".\" or \",\""},
          {"--header", "", &arguments->header, "The file has a header"},
          {"--no-header", "", &arguments->no_header, "The file has no header"},
          {"--dataset", "NAME", &read.dataset, "The matrix in an HDF5 file (default: train)"},
      }),
      .examples = {"sixhop import docs vectors.npy --metric cosine --side-file ids.txt",
                   "sixhop import docs more.npy --id-prefix more-",
                   "sixhop import items items.csv --metric l2 --id-column sku",
                   "zcat points.jsonl.gz | sixhop import docs - --format jsonl"},
      .run = Runs(Import, arguments),
  };
}

}  // namespace sixhop::cli
