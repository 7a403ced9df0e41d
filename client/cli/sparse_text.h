// Sparse vectors as text: INDEX:VALUE pairs, separated by white space or commas.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "client/cpp/sketch.h"

namespace sixhop::cli {

absl::StatusOr<client::SparseVector> ParseSparseVector(std::string_view text);

using SparseBatchHandler = std::function<absl::Status(
    std::span<const std::string> ids, std::span<const client::SparseVector> vectors)>;

// Reads a file, or standard input for "-", with one vector a line, as LIBSVM has it. A first word
// without a colon is the id. Otherwise the id is the vector's number, from 0. Empty lines and those
// that start with # are passed over. Errors name the file and the line.
absl::Status ReadSparseFile(const std::string& path, const SparseBatchHandler& on_batch);

}  // namespace sixhop::cli
