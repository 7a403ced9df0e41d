#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sixhop::formats {

// How to read a file. The defaults read any file that is not ambiguous. Error messages name these
// fields by the flags of `sixhop import` given here.
//
// A column is a CSV column or a top-level key of JSON Lines. It is named as in the file, in any
// letter case, or by its number from 1 in a CSV file without a header.
struct ReadOptions {
  // --format: one of FormatNames(). Empty takes it from the file's name and first bytes.
  std::string format;
  // --dimension: what every vector must have, such as an existing collection's. 0 for any.
  uint32_t dimension = 0;

  // --id-column. Empty takes the column named "id".
  std::string id_column;
  // --no-ids: no column is an id.
  bool no_ids = false;
  // --vector-columns, comma-separated: the column of whole vectors, or one column a dimension.
  // An entry may be a range, "first:last", or a prefix, "dim_*".
  std::vector<std::string> vector_columns;
  // --payload-columns, written likewise. Empty takes every other column.
  std::vector<std::string> payload_columns;
  // --no-payload: the other columns are left out.
  bool no_payload = false;

  // --delimiter: one character, or "tab". Empty takes it from the first rows.
  std::string delimiter;
  // --decimal: "." or ",". Empty takes it from the first rows.
  std::string decimal;
  // --header or --no-header: whether a CSV or word2vec file has a header.
  std::optional<bool> header;

  // --side-file, repeatable: files with the ids, the payloads or both, one row for each vector.
  // JSON Lines, CSV, TSV, or one id a line. Empty takes DefaultSideFile(path) of an npy file, if
  // that exists.
  std::vector<std::string> side_files;
  // --dataset: the matrix in an HDF5 file.
  std::string dataset = "train";

  // A batch ends with the row that takes it to this size.
  size_t batch_bytes = size_t{2} << 20;
};

}  // namespace sixhop::formats
