#include "client/cli/formats/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "absl/strings/ascii.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/source.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

static_assert(std::endian::native == std::endian::little);

// ScanQuickly reads at most this far: a sign, 8 digits, a point, 24 digits and an exponent.
constexpr ptrdiff_t kQuickScanBytes = 40;
constexpr int kMaxQuickWholeDigits = 8;
constexpr int kMaxQuickExponent = 38;
// Far above the error of the few roundings in ScanQuickly.
constexpr uint64_t kTieMarginUlps = 64;

// Entry kMaxQuickExponent + n is 10 to the n, within two roundings.
constexpr auto kPowersOfTen = [] {
  std::array<double, 2 * kMaxQuickExponent + 1> powers{};
  long double power = 1;
  for (int n = 0; n <= kMaxQuickExponent; ++n, power *= 10) {
    powers[kMaxQuickExponent + n] = static_cast<double>(power);
    powers[kMaxQuickExponent - n] = static_cast<double>(1 / power);
  }
  return powers;
}();

// The next eight bytes, less '0' each, so that a digit is its value.
uint64_t LoadDigits(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ 0x3030303030303030;
}

// Sets the top bit of the first byte that is no digit, and of none before it.
uint64_t NonDigits(uint64_t word) {
  return ((word + 0x7676767676767676) | word) & 0x8080808080808080;
}

int64_t ValueOfDigits(uint64_t word) {
  word = word * (10 << 8 | 1) >> 8;
  word = (word & 0x00FF00FF00FF00FF) * (100 << 16 | 1) >> 16;
  return static_cast<int64_t>((word & 0x0000FFFF0000FFFF) * (10'000ULL << 32 | 1) >> 32);
}

// `number` may be a few units off in its last place. That rounds to the right float unless it lies
// next to a tie, which gives false. A float that is not subnormal drops the low 29 bits.
bool RoundSafely(double number, bool negative, float& value) {
  constexpr uint64_t kTie = uint64_t{1} << 28;
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(number));
  value = std::bit_cast<float>(bits | uint32_t{negative} << 31);
  const uint64_t past_tie = std::bit_cast<uint64_t>(number) - (kTie - kTieMarginUlps);
  return (past_tie & (2 * kTie - 1)) > 2 * kTieMarginUlps;
}

// The digits among the next eight bytes, read at once and without a branch on how many there are.
struct Decimals {
  // `wanted` is all ones, or zero to read no digit.
  Decimals(const char* text, uint64_t wanted) {
    const uint64_t word = LoadDigits(text);
    const uint64_t others = NonDigits(word) >> 7;
    const uint64_t digits = (others - 1) & ~others & wanted;
    count = std::popcount(digits) >> 3;
    more = static_cast<uint64_t>(static_cast<int64_t>(digits) >> 63);
    value = ValueOfDigits(word & digits);
  }

  int count;
  uint64_t more;  // All ones if there are eight.
  int64_t value;  // As if zeros filled them up to eight.
};

// Reads a number of the usual shape, and returns null for all that it cannot vouch for. Text
// imports spend their time here, and std::from_chars takes over twice as long.
[[gnu::always_inline]] inline const char* ScanQuickly(const char* p, char point, float& value) {
  const bool negative = *p == '-';
  p += negative ? 1 : 0;
  if (!IsDigit(*p)) return nullptr;
  int whole = *p++ - '0';
  for (int count = 1; IsDigit(*p); ++count) {
    if (count == kMaxQuickWholeDigits) return nullptr;
    whole = whole * 10 + (*p++ - '0');
  }
  double number = whole;
  if (*p == point) {
    const Decimals first(++p, ~uint64_t{0});
    const Decimals second(p + 8, first.more);
    number += static_cast<double>(first.value * 100'000'000 + second.value) * 1e-16;
    p += first.count + second.count;
    if (second.more != 0) {
      const Decimals third(p, second.more);
      if (third.more != 0) return nullptr;
      number += static_cast<double>(third.value) * 1e-24;
      p += third.count;
    }
  }
  if ((*p | 0x20) == 'e') {
    if ((p[1] != '-' && p[1] != '+') || !IsDigit(p[2]) || !IsDigit(p[3]) || IsDigit(p[4])) {
      return nullptr;
    }
    const int exponent = (p[2] - '0') * 10 + (p[3] - '0');
    if (exponent > kMaxQuickExponent) return nullptr;
    number *= kPowersOfTen[kMaxQuickExponent + (p[1] == '-' ? -exponent : exponent)];
    using Limits = std::numeric_limits<float>;
    if (number > Limits::max() || (number < Limits::min() && number != 0)) return nullptr;
    p += 4;
  }
  return RoundSafely(number, negative, value) ? p : nullptr;
}

// The same in half the steps, for a text of one digit, a point and up to eight decimals.
bool ParseShort(std::string_view text, char point, float& value) {
  const bool negative = *text.data() == '-';
  const char* const p = text.data() + (negative ? 1 : 0);
  const size_t missing = p + 2 + 8 - (text.data() + text.size());
  if (missing >= 8 || p[1] != point || !IsDigit(p[0])) return false;
  const uint64_t word = LoadDigits(p + 2) & ~uint64_t{0} >> 8 * missing;
  const int64_t scaled = int64_t{p[0] - '0'} * 100'000'000 + ValueOfDigits(word);
  return NonDigits(word) == 0 && RoundSafely(static_cast<double>(scaled) * 1e-8, negative, value);
}

const char* ScanWithPoint(const char* begin, const char* end, float& value) {
  if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') ++begin;
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (error == std::errc()) return std::isfinite(value) ? stop : nullptr;
  // Too small for a float is zero, as in a cast from float64.
  double wide = 0;
  if (std::from_chars(begin, end, wide).ec != std::errc() || std::abs(wide) > 1) return nullptr;
  value = static_cast<float>(wide);
  return stop;
}

[[gnu::noinline]] const char* ScanSlowly(const char* begin, const char* end, char point,
                                         float& value) {
  if (point == '.') return ScanWithPoint(begin, end, value);
  const std::string_view text(begin, end);
  std::string copy(text.substr(0, text.find_first_not_of("0123456789+-eE,")));
  std::replace(copy.begin(), copy.end(), point, '.');
  const char* stop = ScanWithPoint(copy.data(), copy.data() + copy.size(), value);
  return stop == nullptr ? nullptr : begin + (stop - copy.data());
}

[[gnu::always_inline]] inline const char* Scan(const char* begin, const char* end, char point,
                                               float& value) {
  const char* stop = end - begin >= kQuickScanBytes ? ScanQuickly(begin, point, value) : nullptr;
  return stop != nullptr ? stop : ScanSlowly(begin, end, point, value);
}

// NumPy 2 prints the items of list(array) as np.float32(0.5).
const char* ScanNumpyScalar(const char* begin, const char* end, float& value) {
  const std::string_view text(begin, end);
  constexpr size_t kOpen = std::string_view("np.float32").size();
  if (!text.starts_with("np.float") || text.find('(') != kOpen) return nullptr;
  const char* stop = ScanWithPoint(begin + kOpen + 1, end, value);
  return stop != nullptr && stop != end && *stop == ')' ? stop + 1 : nullptr;
}

// Also takes off the second pair of a matrix with one row.
std::string_view WithoutBrackets(std::string_view text) {
  for (text = Trim(text); text.size() >= 2; text = Trim(text.substr(1, text.size() - 2))) {
    const char open = text.front();
    const char close = text.back();
    if (!(open == '[' && close == ']') && !(open == '{' && close == '}') &&
        !(open == '(' && close == ')')) {
      break;
    }
  }
  return text;
}

}  // namespace

size_t ParsePaddedFloats(std::span<const std::string_view> texts, char point, float* values) {
  static_assert(kQuickScanBytes <= Input::kPaddingBytes);
  // Where lengths are mixed, the branch between the two paths costs more than the short one saves.
  constexpr size_t kMaxLongNumbers = 4;
  for (size_t i = 0, long_numbers = 0; i < texts.size(); ++i) {
    if (long_numbers < kMaxLongNumbers && ParseShort(texts[i], point, values[i])) continue;
    ++long_numbers;
    const char* begin = texts[i].data();
    if (ScanQuickly(begin, point, values[i]) != begin + texts[i].size() &&
        !ParseFloat(Trim(texts[i]), point, values[i])) {
      return i;
    }
  }
  return texts.size();
}

[[gnu::noinline]] bool ParseFloat(std::string_view text, char point, float& value) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  return !text.empty() && Scan(begin, end, point, value) == end;
}

absl::Status NotAComponent(std::string_view text) {
  if (text.empty()) return Invalid("a component of the vector is missing");
  if (text.starts_with("...")) {
    return Invalid(
        "the vector has \"...\" in it: NumPy left components out when it printed it; save the file "
        "again from vector.tolist()");
  }
  const bool ascii = std::all_of(text.begin(), text.end(), absl::ascii_isascii);
  return Invalid(Quote(text), " is not a finite float32 number",
                 ascii ? "" : "; write its sign and digits in ASCII");
}

absl::Status TooManyComponents() {
  return Invalid("the vector has more than ", kMaxDimension, " components");
}

absl::Status ParseVector(std::string_view text, std::vector<float>& vector) {
  vector.clear();
  text = WithoutBrackets(text);
  if (text.starts_with('[')) {
    return Invalid("the vector's bracket is not closed; the row may be cut short");
  }
  const char* p = text.data();
  const char* const end = p + text.size();
  size_t commas = 0;
  while (p != end) {
    if (vector.size() == kMaxDimension) return TooManyComponents();
    float value = 0;
    const char* stop = Scan(p, end, '.', value);
    if (stop == nullptr) stop = ScanNumpyScalar(p, end, value);
    if (stop == nullptr || (stop != end && *stop != ',' && !IsSpace(*stop))) {
      const std::string_view rest(p, end);
      return NotAComponent(rest.substr(0, rest.find_first_of(", \t\r\n")));
    }
    vector.push_back(value);
    p = stop;
    while (p != end && IsSpace(*p)) ++p;
    if (p != end && *p == ',') {
      ++commas;
      if (++p == end) return NotAComponent("");
      while (p != end && IsSpace(*p)) ++p;
    }
  }
  if (commas != 0 && commas + 1 != vector.size()) {
    return Invalid(
        "some components of the vector are separated by commas and some by spaces; write decimals "
        "with a point");
  }
  return absl::OkStatus();
}

bool LooksLikeVector(std::string_view text) {
  const size_t start = text.find_first_not_of("[{( \t\r\n");
  if (start == std::string_view::npos || text.find_first_of("[{") > start) return false;
  const char* begin = text.data() + start;
  const char* end = text.data() + text.size();
  float value = 0;
  return (text.back() == ']' || text.back() == '}') &&
         (Scan(begin, end, '.', value) != nullptr || ScanNumpyScalar(begin, end, value) != nullptr);
}

}  // namespace sixhop::formats
