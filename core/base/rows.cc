#include "core/base/rows.h"

#include <sys/mman.h>

#include <bit>

#include "absl/strings/str_cat.h"

namespace sixhop {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
// Up to this size a region has small pages, so that a thousand small collections are cheap.
constexpr size_t kSmallRegionBytes = size_t{4} << 20;
// Moving rows holds them twice for a moment, so a large region reserves this many times its need.
constexpr size_t kLargeRegionHeadroom = 128;
constexpr size_t kMaxHeadroomBytes = size_t{1} << 40;

}  // namespace

absl::StatusOr<std::shared_ptr<Region>> Region::Reserve(size_t bytes) {
  const bool large = bytes > kSmallRegionBytes;
  const size_t size =
      large ? std::bit_ceil(bytes + std::min(bytes * (kLargeRegionHeadroom - 1), kMaxHeadroomBytes))
            : kSmallRegionBytes;
  const size_t mapped = large ? size + kHugePageBytes : size;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot map ", mapped, " bytes of memory"));
  }
  void* data = mapping;
  size_t space = mapped;
  if (large) std::align(kHugePageBytes, size, data, space);
  // Only a hint: a kernel without huge pages refuses it, and the rows work all the same.
  madvise(mapping, mapped, large ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return std::make_shared<Region>(mapping, mapped, static_cast<std::byte*>(data), size);
}

Region::~Region() { munmap(mapping_, mapped_bytes_); }

}  // namespace sixhop
