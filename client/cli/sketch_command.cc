// sixhop sketch.
#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/reader.h"
#include "client/cli/rows_out.h"
#include "client/cli/sparse_text.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

struct SketchArguments {
  std::string name;
  std::string filter;
  std::string vector;
  std::string input;
  std::string sparse_input;
  std::optional<uint32_t> bits;
  std::optional<uint64_t> seed;
  RowsFlags rows;

  client::SketchOptions options() const { return {bits.value_or(0), seed.value_or(0)}; }
};

absl::StatusOr<std::vector<std::string>> SketchArgument(const Context& context,
                                                        const SketchArguments& arguments) {
  if (!arguments.vector.contains(':')) {
    ASSIGN_OR_RETURN(const std::vector<float> vector, ReadVectorArgument(arguments.vector));
    return client::Sketch(context.client, vector, vector.size(), arguments.options());
  }
  const absl::StatusOr<client::SparseVector> vector = ParseSparseVector(arguments.vector);
  if (!vector.ok()) return formats::Within("--vector", vector.status());
  return client::Sketch(context.client, {&*vector, 1}, arguments.options());
}

absl::Status SketchFile(const Context& context, const SketchArguments& arguments,
                        const client::SketchPageHandler& on_page) {
  ASSIGN_OR_RETURN(const auto reader, formats::OpenReader(arguments.input, {.no_payload = true}));
  for (size_t noted = 0;;) {
    ASSIGN_OR_RETURN(const formats::Batch batch, reader->Next());
    const formats::FileInfo& info = reader->info();
    for (; noted < info.notes.size(); ++noted) context.output.Note(info.notes[noted]);
    if (batch.empty()) return absl::OkStatus();
    if (batch.vectors.empty()) continue;
    std::vector<std::string> ids;
    for (size_t row = 0; row < batch.size(); ++row) {
      if (std::ranges::binary_search(batch.rows_without_vector, row)) continue;
      ids.push_back(info.has_ids ? batch.ids[row] : formats::Cat(batch.first_row + row));
    }
    ASSIGN_OR_RETURN(const auto sketches, client::Sketch(context.client, batch.vectors,
                                                         info.dimension, arguments.options()));
    RETURN_IF_ERROR(on_page(ids, sketches));
  }
}

// Returns the number of sketches.
absl::StatusOr<uint64_t> SketchAll(const Context& context, const SketchArguments& arguments,
                                   RowsOut& out) {
  ProgressLine progress;
  uint64_t count = 0;
  const auto on_page = [&](std::span<const std::string> ids,
                           std::span<const std::string> sketches) {
    std::vector<Record> rows;
    rows.reserve(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      rows.push_back(
          {TextField("id", ids[i]), TextField("sketch", absl::BytesToHexString(sketches[i]))});
    }
    count += rows.size();
    if (!out.on_terminal()) progress.ShowRows("Sketching", count, std::nullopt);
    return out.Add(rows);
  };
  if (!arguments.name.empty()) {
    // By its own name, so that moving an alias cannot mix two collections.
    ASSIGN_OR_RETURN(const auto info, context.client.DescribeCollection(arguments.name));
    RETURN_IF_ERROR(client::SketchCollection(context.client, info.name, arguments.filter,
                                             arguments.options(), on_page));
  } else if (!arguments.input.empty()) {
    RETURN_IF_ERROR(SketchFile(context, arguments, on_page));
  } else if (!arguments.sparse_input.empty()) {
    RETURN_IF_ERROR(ReadSparseFile(arguments.sparse_input, [&](auto ids, auto vectors) {
      const auto sketches = client::Sketch(context.client, vectors, arguments.options());
      return sketches.ok() ? on_page(ids, *sketches) : sketches.status();
    }));
  } else {
    ASSIGN_OR_RETURN(const auto sketches, SketchArgument(context, arguments));
    RETURN_IF_ERROR(on_page(std::array<std::string, 1>{"0"}, sketches));
  }
  return count;
}

absl::Status Sketch(const Context& context, const SketchArguments& arguments) {
  const std::array sources = {&arguments.name, &arguments.vector, &arguments.input,
                              &arguments.sparse_input};
  if (std::ranges::count_if(sources, [](const auto* given) { return !given->empty(); }) != 1) {
    return formats::Invalid("give one of NAME, --vector, --input and --sparse-input");
  }
  if (arguments.name.empty() && !arguments.filter.empty()) {
    return formats::Invalid("--filter goes only with a collection");
  }
  ASSIGN_OR_RETURN(RowsOut out, RowsOut::Open(context.output, arguments.rows, "sketches"));
  RETURN_IF_ERROR(out.Begin(std::array<std::string, 2>{"id", "sketch"}));
  ASSIGN_OR_RETURN(const uint64_t count, SketchAll(context, arguments, out));
  const client::SketchOptions options = arguments.options();
  return out.Finish({CountField("count", count), CountField("bits", options.bits),
                     CountField("seed", options.seed)},
                    formats::Cat("Sketched ", Counted(count, "vector"), " in ",
                                 Counted(options.bits, "bit"), ", with seed ", options.seed, "."));
}

}  // namespace

Command SketchCommand() {
  const auto arguments = std::make_shared<SketchArguments>();
  return {
      .name = "sketch",
      .summary = "Hash vectors to bits that are the same on every machine and release",
      .parameters = arguments->rows.After({
          {"NAME", "", &arguments->name, "The collection whose vectors to sketch"},
          {"--bits", "N", &arguments->bits, "The length of a sketch, 1 to 4096", true},
          {"--seed", "N", &arguments->seed, "Chooses the projections (default: 0)"},
          FilterParameter(arguments->filter),
          {"--vector", "VECTOR", &arguments->vector,
           "Sketch this vector: numbers, or INDEX:VALUE pairs"},
          {"--input", "FILE", &arguments->input, "Sketch the vectors of a file that import reads"},
          {"--sparse-input", "FILE", &arguments->sparse_input,
           "Sketch a file whose lines are an id and INDEX:VALUE pairs"},
      }),
      .examples = {"sixhop sketch docs --bits 256 --output sketches.jsonl",
                   "sixhop sketch --bits 64 --vector '17:4.5 4000000000:1'",
                   "sixhop sketch --bits 64 --sparse-input ratings.txt --output users.csv"},
      .run = Runs(Sketch, arguments),
  };
}

}  // namespace sixhop::cli
