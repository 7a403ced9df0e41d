#include "client/cli/formats/matrix_source.h"

#include <algorithm>

#include "client/cli/formats/errors.h"

namespace sixhop::formats {

absl::Status MatrixSource::Start() {
  const ReadOptions& options = setup_.options;
  if (!options.id_column.empty() || !options.vector_columns.empty() ||
      !options.payload_columns.empty()) {
    return Invalid(
        "it holds only vectors, in no named columns; give ids and payloads with --side-file");
  }
  return ReadHeader();
}

absl::StatusOr<bool> MatrixSource::Next(Row& row) {
  place_ = rows_read_;
  if (block_offset_ == block_.size()) {
    block_offset_ = 0;
    RETURN_IF_ERROR(ReadRows(rows_read_, block_));
    if (block_.empty()) return false;
  }
  const float* values = block_.data() + block_offset_;
  row.vector.assign(values, values + info_.dimension);
  block_offset_ += info_.dimension;
  ++rows_read_;
  RETURN_IF_ERROR(CheckFinite(row.vector));
  return true;
}

std::optional<double> MatrixSource::progress() const {
  if (!info_.row_count) return std::nullopt;
  return *info_.row_count == 0 ? 1 : static_cast<double>(rows_read_) / *info_.row_count;
}

absl::Status MatrixSource::SetShape(std::optional<uint64_t> rows, uint64_t dimension) {
  RETURN_IF_ERROR(CheckDimension(dimension));
  info_.row_count = rows;
  info_.dimension = dimension;
  return absl::OkStatus();
}

size_t MatrixSource::BlockRows(uint64_t first) const {
  constexpr size_t kBlockBytes = size_t{8} << 20;
  return std::min<uint64_t>(*info_.row_count - first,
                            kBlockBytes / sizeof(float) / info_.dimension);
}

}  // namespace sixhop::formats
