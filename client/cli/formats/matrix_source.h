#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "client/cli/formats/source.h"

namespace sixhop::formats {

// What the binary formats share: rows of one dimension, without ids or payloads.
class MatrixSource : public Source {
 public:
  explicit MatrixSource(SourceSetup setup) : setup_(std::move(setup)) {}

  absl::Status Start() final;
  absl::StatusOr<bool> Next(Row& row) final;
  std::optional<double> progress() const final;
  const char* unit() const final { return "row"; }

 protected:
  // Reads the header, and calls SetShape.
  virtual absl::Status ReadHeader() = 0;
  // Replaces `values` with one or more whole rows from `first` on, or with nothing at the end.
  virtual absl::Status ReadRows(uint64_t first, std::vector<float>& values) = 0;

  absl::Status SetShape(std::optional<uint64_t> rows, uint64_t dimension);
  // How many rows from `first` on to read at once from a file of known length.
  size_t BlockRows(uint64_t first) const;

  SourceSetup setup_;

 private:
  uint64_t rows_read_ = 0;
  std::vector<float> block_;
  size_t block_offset_ = 0;
};

}  // namespace sixhop::formats
