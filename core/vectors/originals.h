#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/rows.h"
#include "core/base/scratch_file.h"
#include "core/model/collection.h"
#include "core/model/slot.h"

namespace sixhop {

// The vector of each slot, bit for bit, in memory or in a scratch file. Copies share the rows,
// under the rules of Rows.
class Originals {
 public:
  explicit Originals(size_t dimension) : rows_(dimension) {}
  // The file of compact ones goes in `folder`.
  static absl::StatusOr<Originals> Create(size_t dimension, Memory memory,
                                          const std::string& folder);

  Memory memory() const { return file_ == nullptr ? Memory::kResident : Memory::kCompact; }
  size_t memory_bytes() const { return rows_.bytes(); }
  absl::Status Grow(size_t size) { return file_ ? file_->Reserve(size) : rows_.Grow(size); }

  void Put(Slot slot, std::span<const float> vector) const;
  // The result may lie in `buffer`. If the row cannot be read, it is zeros, and status() says so.
  std::span<const float> Get(Slot slot, std::vector<float>& buffer) const {
    return file_ ? Read(slot, buffer) : std::span(rows_[slot], rows_.width());
  }
  // For scores that only guide a walk: an unreadable row is no error, and the result is valid until
  // this thread's next call.
  std::span<const float> Peek(Slot slot) const {
    return file_ ? ReadCached(slot) : std::span(rows_[slot], rows_.width());
  }
  void Prefetch(Slot slot) const {
    if (file_ == nullptr) rows_.Prefetch(slot);
  }

  // DATA_LOSS once any Get has failed.
  absl::Status status() const;

 private:
  std::span<const float> Read(Slot slot, std::vector<float>& buffer) const;
  std::span<const float> ReadCached(Slot slot) const;

  Rows<float> rows_;
  std::shared_ptr<ScratchFile> file_;
  std::shared_ptr<std::atomic<bool>> damaged_;  // With the file.
};

}  // namespace sixhop
