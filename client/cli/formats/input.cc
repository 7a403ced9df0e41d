#include "client/cli/formats/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "client/cli/formats/errors.h"

namespace sixhop::formats {
namespace {

// Small enough to be parsed while it is in the cache.
constexpr size_t kReadBytes = size_t{128} << 10;

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open it");
  std::unique_ptr<Input> input(new Input(descriptor, path == "-" ? "/dev/stdin" : path));
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    input->size_ = status.st_size;
    input->fetched_ = lseek(descriptor, 0, SEEK_CUR);
  }
  return input;
}

Input::~Input() { close(descriptor_); }

absl::StatusOr<std::string_view> Input::Peek(size_t bytes) {
  if (end_ - begin_ < bytes && !exhausted_) {
    if (begin_ != 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
    const size_t step = std::min<uint64_t>(kReadBytes, size_.value_or(kReadBytes) + 1);
    while (end_ < bytes && !exhausted_) {
      buffer_.resize(std::max(buffer_.size(), end_ + step + kPaddingBytes));
      const ssize_t count = read(descriptor_, buffer_.data() + end_, step);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return absl::ErrnoToStatus(errno, "cannot read it");
      exhausted_ = count == 0;
      end_ += count;
      fetched_ += count;
    }
    std::memset(buffer_.data() + end_, 0, kPaddingBytes);
  }
  return std::string_view(buffer_.data() + begin_, end_ - begin_);
}

absl::Status Input::ReadAhead(uint64_t offset, std::span<char> bytes) const {
  const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), position() + offset);
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read it");
  if (static_cast<size_t>(count) < bytes.size()) return Invalid("it shrank while it was read");
  return absl::OkStatus();
}

std::optional<uint64_t> Input::unread_bytes() const {
  if (!size_) return std::nullopt;
  return *size_ - std::min(*size_, position());
}

std::optional<double> Input::progress() const {
  if (!size_) return std::nullopt;
  return position() >= *size_ ? 1 : static_cast<double>(position()) / *size_;
}

}  // namespace sixhop::formats
