#include "client/cli/formats/elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/source.h"

namespace sixhop::formats {
namespace {

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7FFF;
    // Shifted into a float's fields, the value is 2^112 too small, whether normal or subnormal.
    const float value = magnitude >= 0x7C00 ? std::numeric_limits<float>::infinity()
                                            : std::bit_cast<float>(magnitude << 13) * 0x1p112F;
    return bits == magnitude ? value : -value;
  }

  uint16_t bits;
};

template <class Element, bool kBigEndian>
void Convert(std::span<const char> elements, std::span<float> values) {
  for (float& value : values) {
    std::array<char, sizeof(Element)> bytes{};
    std::memcpy(bytes.data(), elements.data(), bytes.size());
    if constexpr (kBigEndian) std::reverse(bytes.begin(), bytes.end());
    value = static_cast<float>(std::bit_cast<Element>(bytes));
    elements = elements.subspan(bytes.size());
  }
}

template <>
void Convert<float, false>(std::span<const char> elements, std::span<float> values) {
  std::memcpy(values.data(), elements.data(), values.size_bytes());
}

// The converter of the one of these types that has the size.
template <class Element, class... Others>
Converter OfSize(ElementType type) {
  if (type.bytes == sizeof(Element)) {
    return type.big_endian ? Convert<Element, true> : Convert<Element, false>;
  }
  if constexpr (sizeof...(Others) != 0) return OfSize<Others...>(type);
  return nullptr;
}

}  // namespace

Converter FindConverter(ElementType type) {
  switch (type.kind) {
    case 'f':
      return OfSize<Half, float, double, long double>(type);
    case 'i':
      return OfSize<int8_t, int16_t, int32_t, int64_t>(type);
    case 'u':
    case 'b':
      return OfSize<uint8_t, uint16_t, uint32_t, uint64_t>(type);
    default:
      return nullptr;
  }
}

absl::Status CheckFinite(std::span<const float> vector) {
  // A loop without an early exit is vectorised.
  int finite = 1;
  for (const float value : vector) finite &= std::isfinite(value) ? 1 : 0;
  if (finite != 0) return absl::OkStatus();
  const auto bad =
      std::find_if(vector.begin(), vector.end(), [](float value) { return !std::isfinite(value); });
  return Invalid("component ", bad - vector.begin(), " is NaN, infinite or too large for float32");
}

absl::Status CheckDimension(uint64_t dimension) {
  if (dimension >= 1 && dimension <= kMaxDimension) return absl::OkStatus();
  return Invalid("it states a dimension of ", dimension, ", but a vector has 1 to ", kMaxDimension,
                 " components");
}

}  // namespace sixhop::formats
