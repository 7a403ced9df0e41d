#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "core/base/status.h"

namespace sixhop {

// A file without a name, which the system removes when its process ends. It holds rows of floats of
// one width, each with a checksum. Different rows may be read and written concurrently.
class ScratchFile {
 public:
  static absl::StatusOr<std::shared_ptr<ScratchFile>> Create(const std::string& folder,
                                                             size_t width);

  ScratchFile(int descriptor, size_t width) : descriptor_(descriptor), width_(width) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  // Takes the disk space for this many rows, or returns RESOURCE_EXHAUSTED.
  absl::Status Reserve(size_t rows);
  // A failure shows when the row is read.
  void Write(size_t row, std::span<const float> values) const;
  // False if the row was never written, or is not as it was written.
  bool Read(size_t row, std::span<float> values) const;
  // Changes with every write, and differs from every other file's.
  uint64_t stamp() const { return stamp_; }

 private:
  static uint64_t NewStamp();
  size_t Offset(size_t row) const { return row * (width_ * sizeof(float) + sizeof(uint64_t)); }

  const int descriptor_;
  const size_t width_;
  std::mutex reserve_mutex_;  // Guards the next member.
  size_t reserved_rows_ = 0;
  mutable std::atomic<uint64_t> stamp_ = NewStamp();
  // Set by a failed write, after which a row may hold what it held before.
  mutable std::atomic<bool> stale_ = false;
};

}  // namespace sixhop
