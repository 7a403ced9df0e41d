#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sixhop::formats {

// The bytes of a file or a pipe, through a buffer that grows to the largest Peek.
class Input {
 public:
  // This many zero bytes follow what Peek returns, so that parsers may read ahead.
  static constexpr size_t kPaddingBytes = 64;

  // "-" is standard input.
  static absl::StatusOr<std::unique_ptr<Input>> Open(const std::string& path);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  // The unread bytes at hand: at least `bytes` of them, unless the file ends first. They stay valid
  // until the next Peek.
  absl::StatusOr<std::string_view> Peek(size_t bytes);
  // Requires that the last Peek showed as many.
  void Skip(size_t bytes) { begin_ += bytes; }

  // Fills `bytes` from `offset` past the next unread byte. Requires a regular file.
  absl::Status ReadAhead(uint64_t offset, std::span<char> bytes) const;

  // Both are known only for a regular file.
  std::optional<uint64_t> unread_bytes() const;
  std::optional<double> progress() const;

  // A name by which a library can open the file.
  const std::string& path() const { return path_; }

 private:
  Input(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  uint64_t position() const { return fetched_ - (end_ - begin_); }

  const int descriptor_;
  const std::string path_;
  std::optional<uint64_t> size_;
  uint64_t fetched_ = 0;  // The offset in the file of buffer_[end_].
  bool exhausted_ = false;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace sixhop::formats
