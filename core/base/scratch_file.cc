#include "core/base/scratch_file.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>

namespace sixhop {
namespace {

// The file grows by this share of itself.
constexpr size_t kRowsPerSpareRow = 16;

uint64_t Checksum(size_t row, std::span<const float> values) {
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(), row);
}

}  // namespace

absl::StatusOr<std::shared_ptr<ScratchFile>> ScratchFile::Create(const std::string& folder,
                                                                 size_t width) {
  std::string path = folder + "/scratch-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC | O_NOATIME);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot make a file for the vectors");
  unlink(path.c_str());
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
  return std::make_shared<ScratchFile>(descriptor, width);
}

uint64_t ScratchFile::NewStamp() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

ScratchFile::~ScratchFile() { close(descriptor_); }

absl::Status ScratchFile::Reserve(size_t rows) {
  const std::lock_guard lock(reserve_mutex_);
  if (rows <= reserved_rows_) return absl::OkStatus();
  rows += rows / kRowsPerSpareRow;
  const size_t start = Offset(reserved_rows_);
  if (const int error = posix_fallocate(descriptor_, start, Offset(rows) - start); error != 0) {
    return absl::ErrnoToStatus(error, "cannot grow the file of the vectors");
  }
  reserved_rows_ = rows;
  return absl::OkStatus();
}

void ScratchFile::Write(size_t row, std::span<const float> values) const {
  uint64_t checksum = Checksum(row, values);
  const iovec parts[] = {{const_cast<float*>(values.data()), values.size_bytes()},
                         {&checksum, sizeof(checksum)}};
  if (pwritev(descriptor_, parts, 2, Offset(row)) != static_cast<ssize_t>(Offset(1))) stale_ = true;
  stamp_ = NewStamp();
}

bool ScratchFile::Read(size_t row, std::span<float> values) const {
  uint64_t checksum = 0;
  const iovec parts[] = {{values.data(), values.size_bytes()}, {&checksum, sizeof(checksum)}};
  return preadv(descriptor_, parts, 2, Offset(row)) == static_cast<ssize_t>(Offset(1)) &&
         checksum == Checksum(row, values) && !stale_;
}

}  // namespace sixhop
