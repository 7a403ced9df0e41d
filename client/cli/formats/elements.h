// Vector components as bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"

namespace sixhop::formats {

// A type of number, in NumPy's terms.
struct ElementType {
  char kind = 'f';  // 'f', 'i' (signed), 'u' (unsigned) or 'b' (Boolean).
  size_t bytes = 4;
  bool big_endian = false;
};

// Rounds values.size() elements, which lie one after the other, to the nearest float32.
using Converter = void (*)(std::span<const char> elements, std::span<float> values);

// Null for a type that is not a real number.
Converter FindConverter(ElementType type);

// Refuses NaN and infinity.
absl::Status CheckFinite(std::span<const float> vector);

// Refuses a header's dimension unless it is 1 to kMaxDimension.
absl::Status CheckDimension(uint64_t dimension);

}  // namespace sixhop::formats
