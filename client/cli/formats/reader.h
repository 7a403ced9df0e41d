// Reads the points of a file as a stream of batches, in constant memory. docs/formats.md describes
// the formats.
//
// Errors: INVALID_ARGUMENT for a bad or ambiguous file, and the code of its errno for failed I/O.
// A message names the file, the row or line, and the remedy. It is safe to print on a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/read_options.h"

namespace sixhop::formats {

// Consecutive rows of a file, in columns. Text is valid UTF-8 and components are finite. The limits
// on ids and payloads, and the inner syntax of a payload, are left to the server.
struct Batch {
  // The number of rows that came before this batch.
  uint64_t first_row = 0;
  // One for each row, for Reader::Describe.
  std::vector<uint64_t> places;
  // One for each row if FileInfo::has_ids, and otherwise none.
  std::vector<std::string> ids;
  // The vectors of the rows that have one, one after the other.
  std::vector<float> vectors;
  // The rows of this batch that have no vector, ascending.
  std::vector<size_t> rows_without_vector;
  // One JSON object as text for each row, empty where it has none. None at all if no row has one.
  std::vector<std::string> payloads;

  size_t size() const { return places.size(); }
  bool empty() const { return places.empty(); }
};

struct FileInfo {
  // 0 if ReadOptions gave none and no vector was found: the file has none, or it is a pipe whose
  // first batch has none. Reader::Next then sets it at the first vector.
  uint32_t dimension = 0;
  // "cosine", "l2" or "dot" if the file states its metric, and otherwise empty.
  std::string metric;
  bool has_ids = false;
  // The ids only number the rows, as pandas' index does, so another file is likely to repeat them.
  bool ids_are_row_numbers = false;
  // The rows of the main file, where its header or its size gives them.
  std::optional<uint64_t> row_count;
  // What the reader chose on its own, such as columns or a side file: lines to show the user.
  // Reader::Next may add more.
  std::vector<std::string> notes;
};

// Not thread-safe.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual const FileInfo& info() const = 0;

  // The next rows, or an empty batch at the end. A bad row fails its whole batch, and every later
  // call.
  virtual absl::StatusOr<Batch> Next() = 0;

  // The share of the file that has been read, from 0 to 1. Unknown for most pipes.
  virtual std::optional<double> progress() const = 0;

  // A row's place for a message: `a.csv, line 12` (from 1) or `a.npy, row 11` (from 0). Any thread
  // may call it.
  virtual std::string Describe(uint64_t place) const = 0;
};

// Opens a file, or standard input for "-". It reads the first batch, so a small bad file fails
// here, before the caller has created anything.
absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::string& path,
                                                   const ReadOptions& options);

// The values of ReadOptions::format.
std::vector<std::string> FormatNames();

}  // namespace sixhop::formats
