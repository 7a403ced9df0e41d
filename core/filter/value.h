#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string_view>

namespace sixhop {

// What a filter can see of a JSON value, in one total order: by kind, then numbers by their exact
// value and strings bytewise. A string is borrowed.
class Value {
 public:
  // kOther stands for objects and empty arrays, which exist but equal nothing. No value is kEnd.
  enum class Kind : uint8_t { kNull, kFalse, kTrue, kNumber, kString, kOther, kEnd };

  // The least value of its kind.
  constexpr explicit Value(Kind kind = Kind::kNull) : kind_(kind) {
    if (kind == Kind::kString) text_ = "";
  }

  static Value Double(double number) {
    Value value(Kind::kNumber);
    value.number_ = number;
    return value;
  }
  // For int64 and uint64. Rounding keeps the order, and the remainder settles its ties.
  static Value Integer(__int128 integer) {
    constexpr int64_t kExact = int64_t{1} << 53;
    if (integer >= -kExact && integer <= kExact) {
      return Double(static_cast<double>(static_cast<int64_t>(integer)));
    }
    Value value = Double(static_cast<double>(integer));
    value.extra_ = static_cast<int32_t>(integer - static_cast<__int128>(value.number_));
    return value;
  }
  static Value String(std::string_view text) {
    Value value(Kind::kString);
    value.text_ = text.data();
    value.extra_ = static_cast<int32_t>(text.size());
    return value;
  }

  Kind kind() const { return kind_; }
  bool is_string() const { return kind_ == Kind::kString; }
  // Empty for other kinds.
  std::string_view text() const {
    return is_string() ? std::string_view(text_, extra_) : std::string_view();
  }

  // For a number: a bound above it, and at or below every greater one.
  Value NextNumber() const {
    Value next = *this;
    ++next.extra_;
    return next;
  }

  friend std::weak_ordering operator<=>(const Value& a, const Value& b) {
    if (a.kind_ != b.kind_) return a.kind_ <=> b.kind_;
    if (a.is_string()) return a.text() <=> b.text();
    if (a.number_ == b.number_) return a.extra_ <=> b.extra_;
    return a.number_ < b.number_ ? std::weak_ordering::less : std::weak_ordering::greater;
  }
  friend bool operator==(const Value& a, const Value& b) { return std::is_eq(a <=> b); }

 private:
  union {
    double number_ = -std::numeric_limits<double>::infinity();
    const char* text_;
  };
  int32_t extra_ = 0;  // A string's length, or what a number exceeds `number_` by.
  Kind kind_;
};

// The values from `low` up to, but without, `high`. The default holds them all.
struct Interval {
  Value low{Value::Kind::kNull};
  Value high{Value::Kind::kEnd};
};

}  // namespace sixhop
