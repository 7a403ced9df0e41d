#include "client/cli/importer.h"

#include <algorithm>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"
#include "client/cli/interrupt.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using client::PointView;
using client::UpsertMode;
using formats::Cat;

// Another writer, such as a request of a killed import, may add ids between a read and a write.
constexpr int kMaxComparisons = 4;

// A batch with the ids that it is stored under, and views of its rows.
struct PreparedBatch {
  formats::Batch batch;
  std::vector<PointView> points;
};

std::shared_ptr<const PreparedBatch> Prepare(formats::Batch read, uint32_t dimension,
                                             const std::string& id_prefix) {
  auto prepared = std::make_shared<PreparedBatch>(PreparedBatch{std::move(read)});
  formats::Batch& batch = prepared->batch;
  for (size_t row = batch.ids.size(); row < batch.size(); ++row) {
    batch.ids.push_back(std::to_string(batch.first_row + row));
  }
  std::span<const float> vectors = batch.vectors;
  prepared->points.resize(batch.size());
  for (size_t row = 0; row < batch.size(); ++row) {
    PointView& point = prepared->points[row];
    point.id = batch.ids[row].insert(0, id_prefix);
    if (!batch.payloads.empty()) point.payload = batch.payloads[row];
    if (std::ranges::binary_search(batch.rows_without_vector, row)) continue;
    point.vector = vectors.first(dimension);
    vectors = vectors.subspan(dimension);
  }
  return prepared;
}

// Compares bits, so that 0 and -0 differ.
bool Equal(const PointView& row, const client::Point& stored) {
  return row.payload == stored.payload &&
         std::ranges::equal(std::as_bytes(row.vector), std::as_bytes(std::span(stored.vector)));
}

}  // namespace

Importer::Importer(const Context& context, const client::CollectionInfo& collection,
                   formats::Reader& reader, ImportOptions options)
    : context_(context),
      collection_(collection.name),
      reader_(reader),
      options_(std::move(options)),
      has_ids_(reader.info().has_ids && !reader.info().ids_are_row_numbers),
      sharded_(collection.options.shards > 1U),
      compares_first_(sharded_ && collection.point_count > 0) {}

absl::Status Importer::Run(const std::function<void()>& on_batch) {
  client::Pipeline pipeline(context_.client.options().requests_in_flight);
  absl::Status status;
  while (status.ok()) {
    absl::StatusOr<formats::Batch> batch = reader_.Next();
    // Ctrl-C also ends the program that feeds a pipe, so its last row may be cut short.
    status = CheckInterrupt();
    status.Update(batch.status());
    if (!status.ok() || batch->empty()) break;
    status = Start(*std::move(batch), pipeline);
    if (rows_written_ + rows_present_ > 0) on_batch();
  }
  // A request's failure concerns an earlier row than the reader's.
  RETURN_IF_ERROR(pipeline.Drain());
  on_batch();
  return status;
}

absl::Status Importer::Start(formats::Batch batch, client::Pipeline& pipeline) {
  const auto prepared = Prepare(std::move(batch), reader_.info().dimension, options_.id_prefix);
  for (size_t done = 0; done < prepared->points.size();) {
    // One request at a time through the client, so that a shard stores each whole or not at all.
    const auto points = client::FirstRequest(std::span(prepared->points).subspan(done),
                                             context_.client.options().request_bytes);
    const Rows rows{points, std::span(prepared->batch.places).subspan(done, points.size())};
    // The first request goes alone. A file that clashes with the collection then adds no rows.
    if (requests_started_++ == 1) RETURN_IF_ERROR(pipeline.Drain());
    RETURN_IF_ERROR(pipeline.Start(points, [this, prepared, rows] {
      return has_ids_ || options_.overwrite ? Write(rows, UpsertMode::kUpsert)
                                            : WriteWithoutReplacing(rows);
    }));
    done += points.size();
  }
  return absl::OkStatus();
}

absl::Status Importer::Write(Rows rows, UpsertMode mode) {
  const auto atomicity = sharded_ ? client::Atomicity::kPerShard : client::Atomicity::kWhole;
  absl::Status status = context_.client.Upsert(collection_, rows.points, mode, atomicity).status();
  if (status.ok()) {
    rows_written_ += rows.points.size();
    return status;
  }
  if (client::OutcomeIsUnknown(status) || (sharded_ && !absl::IsInvalidArgument(status)))
    in_doubt_ = true;
  const std::optional<client::RowFailure> failure = client::FindFailedRow(status);
  if (failure && failure->row < rows.places.size()) {
    return {status.code(), reader_.Describe(rows.places[failure->row]) + failure->rest};
  }
  return formats::Within(reader_.Describe(rows.places.front()) + " and after", status);
}

absl::Status Importer::WriteWithoutReplacing(Rows rows) {
  absl::Status status;
  if (!expect_present_ && !compares_first_) {
    status = Write(rows, UpsertMode::kInsertOnly);
    if (!absl::IsAlreadyExists(status)) return status;
  }
  for (int attempt = 0; attempt < kMaxComparisons; ++attempt) {
    status = CompareAndWriteMissing(rows);
    if (!absl::IsAlreadyExists(status)) break;
  }
  return status;
}

absl::Status Importer::CompareAndWriteMissing(Rows rows) {
  std::vector<std::string> ids;
  ids.reserve(rows.points.size());
  for (const PointView& point : rows.points) ids.emplace_back(point.id);
  const auto stored = context_.client.Get(collection_, ids, {.with_vectors = true});
  if (!stored.ok()) {
    return formats::Within(reader_.Describe(rows.places.front()) + " and after", stored.status());
  }

  std::vector<PointView> missing;
  std::vector<uint64_t> missing_places;
  auto next = stored->begin();
  for (size_t row = 0; row < rows.points.size(); ++row) {
    const PointView& point = rows.points[row];
    if (next == stored->end() || next->id != point.id) {
      missing.push_back(point);
      missing_places.push_back(rows.places[row]);
    } else if (!Equal(point, *next++)) {
      return absl::FailedPreconditionError(
          Cat(reader_.Describe(rows.places[row]),
              ": the file only numbers its rows, so this one's id is ", formats::Quote(point.id),
              ", but ", collection_,
              " holds a different point under that id; use --id-prefix to keep both, or "
              "--overwrite to replace it"));
    }
  }
  expect_present_ = missing.empty();
  if (!missing.empty()) RETURN_IF_ERROR(Write({missing, missing_places}, UpsertMode::kInsertOnly));
  rows_present_ += stored->size();
  return absl::OkStatus();
}

}  // namespace sixhop::cli
