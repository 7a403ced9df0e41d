#include "client/cli/formats/npy_header.h"

#include <cstring>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
constexpr size_t kVersionBytes = 2;

absl::Status Damaged() { return Invalid("its npy header is damaged or cut short"); }

// The header is a Python dictionary. Returns its text from the value of `key` on, or nothing.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  return colon == std::string_view::npos ? "" : Trim(dictionary.substr(colon + 1));
}

absl::StatusOr<ElementType> ParseType(std::string_view text) {
  if (text.empty()) return Damaged();
  const std::string_view name = text.substr(1, text.find(text[0], 1) - 1);
  ElementType type;
  if (name.size() >= 3 && std::string_view("<>|=").contains(name[0]) &&
      absl::SimpleAtoi(AsPiece(name.substr(2)), &type.bytes)) {
    type.big_endian = name[0] == '>';
    type.kind = name[1];
    if (FindConverter(type) != nullptr) return type;
  }
  return Invalid(
      "its elements are ", text[0] == '[' ? "records" : Cat("of type ", Quote(name)),
      ", not real numbers; save a matrix, such as numpy.stack(vectors).astype(\"float32\")");
}

absl::StatusOr<std::vector<uint64_t>> ParseShape(std::string_view text) {
  const size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) return Damaged();
  std::vector<uint64_t> shape;
  for (const absl::string_view size :
       absl::StrSplit(AsPiece(text.substr(1, close - 1)), ',', absl::SkipWhitespace())) {
    // Python 2 wrote an L after a long integer.
    if (!absl::SimpleAtoi(absl::StripSuffix(size, "L"), &shape.emplace_back())) return Damaged();
  }
  if (shape.size() == 2) return shape;
  return Invalid("its array has the shape ", Quote(text.substr(0, close + 1)),
                 "; save a matrix with one vector a row, such as array.reshape(count, -1)");
}

}  // namespace

absl::StatusOr<NpyHeader> ReadNpyHeader(Input& input) {
  constexpr size_t kLengthOffset = kNpyMagic.size() + kVersionBytes;
  uint32_t length = 0;
  ASSIGN_OR_RETURN(std::string_view bytes, input.Peek(kLengthOffset + sizeof length));
  if (!bytes.starts_with(kNpyMagic)) return Invalid("it does not start as an npy file does");
  if (bytes.size() < kLengthOffset + sizeof length) return Damaged();
  const int version = static_cast<unsigned char>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) return Invalid("it has npy version ", version, "; use 1 to 3");
  const size_t length_bytes = version == 1 ? 2 : 4;
  std::memcpy(&length, bytes.data() + kLengthOffset, length_bytes);
  if (length > kMaxHeaderBytes) return Damaged();

  const size_t start = kLengthOffset + length_bytes;
  ASSIGN_OR_RETURN(bytes, input.Peek(start + length));
  if (bytes.size() < start + length) return Damaged();
  input.Skip(start + length);
  const std::string_view dictionary = bytes.substr(start, length);
  ASSIGN_OR_RETURN(const ElementType type, ParseType(ValueOf(dictionary, "descr")));
  ASSIGN_OR_RETURN(const std::vector<uint64_t> shape, ParseShape(ValueOf(dictionary, "shape")));
  const std::string_view order = ValueOf(dictionary, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) return Damaged();
  return NpyHeader{type, order.starts_with("True"), shape[0], shape[1]};
}

std::string FormatNpyHeader(uint64_t rows, uint32_t dimension) {
  constexpr size_t kHeaderBytes = 128;
  std::string header(kNpyMagic);
  header += {1, 0, kHeaderBytes - kNpyMagic.size() - kVersionBytes - 2, 0};
  header +=
      Cat("{'descr': '<f4', 'fortran_order': False, 'shape': (", rows, ", ", dimension, "), }");
  header.resize(kHeaderBytes - 1, ' ');
  return header + '\n';
}

}  // namespace sixhop::formats
