// The header of NumPy's npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/formats/elements.h"
#include "client/cli/formats/input.h"

namespace sixhop::formats {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  ElementType type;
  bool fortran_order = false;
  uint64_t rows = 0;
  uint64_t dimension = 0;
};

// Consumes the header. Refuses any array but a matrix of real numbers.
absl::StatusOr<NpyHeader> ReadNpyHeader(Input& input);

// The header of a float32 matrix. Its length does not depend on the arguments.
std::string FormatNpyHeader(uint64_t rows, uint32_t dimension);

}  // namespace sixhop::formats
