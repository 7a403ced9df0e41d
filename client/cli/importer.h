// Sends a file's rows to a collection.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/command.h"
#include "client/cli/formats/reader.h"
#include "client/cpp/pipeline.h"

namespace sixhop::cli {

struct ImportOptions {
  // Goes before every id.
  std::string id_prefix;
  // Lets rows without ids replace points that differ from them.
  bool overwrite = false;
};

// The calling thread parses while other threads send. Memory holds a few batches.
//
// Rows with ids are upserted. Rows without are named by their numbers, which say nothing about
// whose they are, so they never replace a point: where the id exists the row must equal it.
class Importer {
 public:
  Importer(const Context& context, const client::CollectionInfo& collection,
           formats::Reader& reader, ImportOptions options);

  // Calls `on_batch` as rows go in, and at the end. Returns when no request is under way. A
  // failure that concerns a row names its place in the file.
  absl::Status Run(const std::function<void()>& on_batch);

  // Rows whose write was acknowledged. Any thread may call these.
  uint64_t rows_written() const { return rows_written_; }
  // Rows that equal a stored point, and so were not written.
  uint64_t rows_present() const { return rows_present_; }
  // Whether a write failed in a way that leaves its outcome open.
  bool in_doubt() const { return in_doubt_; }

 private:
  // The points of one request, and their places in the file.
  struct Rows {
    std::span<const client::PointView> points;
    std::span<const uint64_t> places;
  };

  absl::Status Start(formats::Batch batch, client::Pipeline& pipeline);
  absl::Status Write(Rows rows, client::UpsertMode mode);
  absl::Status WriteWithoutReplacing(Rows rows);
  absl::Status CompareAndWriteMissing(Rows rows);

  const Context& context_;
  const std::string collection_;
  formats::Reader& reader_;
  const ImportOptions options_;
  const bool has_ids_;
  const bool sharded_;
  // One shard may store its rows while another finds a clash, so a write is no way to look for one.
  const bool compares_first_;
  uint64_t requests_started_ = 0;

  std::atomic<uint64_t> rows_written_ = 0;
  std::atomic<uint64_t> rows_present_ = 0;
  std::atomic<bool> in_doubt_ = false;
  // The last request's rows were stored already, so the next one's probably are.
  std::atomic<bool> expect_present_ = false;
};

}  // namespace sixhop::cli
