#include "core/vectors/originals.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace sixhop {
namespace {

// For each thread that peeks.
constexpr size_t kCacheBytes = size_t{2} << 20;
constexpr size_t kMaxCachedRows = 16'384;

}  // namespace

absl::StatusOr<Originals> Originals::Create(size_t dimension, Memory memory,
                                            const std::string& folder) {
  Originals originals(dimension);
  if (memory == Memory::kResident) return originals;
  SIXHOP_ASSIGN_OR_RETURN(originals.file_, ScratchFile::Create(folder, dimension));
  originals.damaged_ = std::make_shared<std::atomic<bool>>(false);
  return originals;
}

void Originals::Put(Slot slot, std::span<const float> vector) const {
  if (file_ != nullptr) return file_->Write(slot, vector);
  std::memcpy(rows_[slot], vector.data(), vector.size_bytes());
}

std::span<const float> Originals::Read(Slot slot, std::vector<float>& buffer) const {
  buffer.resize(rows_.width());
  if (file_->Read(slot, buffer)) return buffer;
  *damaged_ = true;
  std::ranges::fill(buffer, 0);
  return buffer;
}

// Where codes are too coarse, linking compares the same few vectors again and again.
std::span<const float> Originals::ReadCached(Slot slot) const {
  thread_local uint64_t stamp = 0;
  thread_local std::vector<Slot> slots;
  thread_local std::vector<float> rows;
  if (const uint64_t now = file_->stamp(); stamp != now) {
    stamp = now;
    const size_t count = std::bit_floor(kCacheBytes / sizeof(float) / rows_.width());
    slots.assign(std::min(count, kMaxCachedRows), kNoSlot);
    rows.resize(slots.size() * rows_.width());
  }
  const size_t place = slot & (slots.size() - 1);
  const std::span<float> row = std::span(rows).subspan(place * rows_.width(), rows_.width());
  if (std::exchange(slots[place], slot) != slot && !file_->Read(slot, row))
    std::ranges::fill(row, 0);
  return row;
}

absl::Status Originals::status() const {
  if (file_ == nullptr || !*damaged_) return absl::OkStatus();
  return absl::DataLossError(
      "the working copy of the vectors on disk cannot be read; check the disk and restart the "
      "server, which makes the copy again");
}

}  // namespace sixhop
