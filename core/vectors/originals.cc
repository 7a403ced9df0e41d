#include "core/vectors/originals.h"

#include <algorithm>

namespace sixhop {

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
  std::ranges::copy(vector, rows_[slot]);
}

std::span<const float> Originals::Read(Slot slot, std::vector<float>& buffer, bool expected) const {
  buffer.resize(rows_.width());
  if (file_->Read(slot, buffer)) return buffer;
  if (expected) *damaged_ = true;
  std::ranges::fill(buffer, 0);
  return buffer;
}

absl::Status Originals::status() const {
  if (file_ == nullptr || !*damaged_) return absl::OkStatus();
  return absl::DataLossError(
      "the working copy of the vectors on disk cannot be read; check the disk and restart the "
      "server, which makes the copy again");
}

}  // namespace sixhop
