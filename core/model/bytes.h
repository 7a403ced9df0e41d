// The fields of stored records and of backups: little-endian numbers, and texts after their length.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace sixhop {

static_assert(std::endian::native == std::endian::little, "values are stored as they lie in RAM");

template <class Number>
void AppendNumber(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline void AppendText(std::string& out, std::string_view text) {
  AppendNumber<uint32_t>(out, text.size());
  out += text;
}

// Takes fields from the front. Past the end it yields zeros, and Finish fails.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class Number>
  Number Read() {
    Number number{};
    ReadInto(&number, sizeof number);
    return number;
  }
  void ReadInto(void* target, size_t size) {
    const std::string_view bytes = Take(size);
    if (!bytes.empty()) std::memcpy(target, bytes.data(), bytes.size());
  }
  bool ReadFlag() {
    const auto flag = Read<uint8_t>();
    Require(flag <= 1);
    return flag == 1;
  }
  std::string_view ReadText() { return Take(Read<uint32_t>()); }

  std::string_view Take(size_t size) {
    Require(size <= rest_.size());
    if (!valid_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  bool valid() const { return valid_; }
  bool more() const { return valid_ && !rest_.empty(); }
  void Require(bool condition) { valid_ = valid_ && condition; }

  // DATA_LOSS unless the fields were just those that were read.
  template <class Value>
  absl::StatusOr<Value> Finish(const char* what, Value value) const {
    if (valid_ && rest_.empty()) return value;
    return absl::DataLossError(std::string("a stored ") + what + " is malformed");
  }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace sixhop
