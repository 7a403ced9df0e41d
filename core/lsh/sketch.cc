#include "core/lsh/sketch.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/invalid.h"
#include "core/base/random.h"
#include "core/model/limits.h"

namespace sixhop {
namespace {

using simd::kPanelBits;
using simd::kPanelRows;

// A task draws its panel anew, which takes as long as projecting a few dozen vectors.
constexpr size_t kVectorsPerTask = 1'024;
constexpr size_t kComponentsPerCancellationCheck = 4'096;

absl::Status NotFinite(size_t row, size_t index, float value) {
  return Invalid("row ", row, ": component ", index, " is ", value, "; use finite numbers");
}

}  // namespace

absl::StatusOr<Sketcher> Sketcher::Create(uint32_t bits, uint64_t seed,
                                          const simd::HashingKernels& kernels) {
  if (bits < 1 || bits > kMaxSketchBits) {
    return Invalid("bits is ", bits, "; use 1 to ", kMaxSketchBits);
  }
  return Sketcher(bits, seed, kernels);
}

Sketcher::Sketcher(uint32_t bits, uint64_t seed, const simd::HashingKernels& kernels)
    : bits_(bits), base_(Random(seed).Next()), kernels_(&kernels) {}

uint64_t Sketcher::Key(uint32_t index) const { return Random(base_ + index).Next(); }

absl::Status Sketcher::CheckCount(size_t count) const {
  const size_t most = kMaxSketchReplyBytes / sketch_bytes();
  if (count <= most) return absl::OkStatus();
  return Invalid("the request has ", count, " vectors; send at most ", most, " at a time for ",
                 bits_, " bits");
}

void Sketcher::Pack(std::span<const double> sums, size_t first_bit, char* sketch) const {
  const size_t count = std::min<size_t>(sums.size(), bits_ - first_bit);
  for (size_t begin = 0; begin < count; begin += 8) {
    unsigned byte = 0;
    for (size_t j = begin; j < begin + 8; ++j)
      byte = byte << 1 | unsigned{j < count && sums[j] > 0};
    sketch[(first_bit + begin) / 8] = static_cast<char>(byte);
  }
}

absl::Status Sketcher::SketchOne(std::span<const Component> components, char* sketch,
                                 const Cancellation& cancellation) const {
  thread_local std::vector<double> sums;
  sums.assign(bits_, 0);
  for (size_t i = 0; i < components.size(); ++i) {
    if (i % kComponentsPerCancellationCheck == 0) SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    kernels_->add_weights(Key(components[i].index), 0, bits_, components[i].value, sums.data());
  }
  Pack(sums, 0, sketch);
  return absl::OkStatus();
}

void Sketcher::SketchPanel(std::span<const float* const> vectors, size_t dimension,
                           size_t first_bit, char* sketches) const {
  std::vector<double> panel(dimension * kPanelBits);
  for (size_t i = 0; i < dimension; ++i) {
    kernels_->add_weights(Key(i), first_bit, kPanelBits, 1, &panel[i * kPanelBits]);
  }
  for (size_t first = 0; first < vectors.size(); first += kPanelRows) {
    const size_t count = std::min(kPanelRows, vectors.size() - first);
    const float* rows[kPanelRows];
    for (size_t r = 0; r < kPanelRows; ++r) rows[r] = vectors[first + std::min(r, count - 1)];
    double sums[kPanelRows * kPanelBits];
    kernels_->project(rows, dimension, panel.data(), sums);
    for (size_t r = 0; r < count; ++r) {
      Pack({sums + r * kPanelBits, kPanelBits}, first_bit, sketches + (first + r) * sketch_bytes());
    }
  }
}

absl::StatusOr<std::string> Sketcher::Stored(std::span<const float* const> vectors,
                                             size_t dimension, ThreadPool* threads,
                                             const Cancellation& cancellation) const {
  std::string sketches(vectors.size() * sketch_bytes(), 0);
  const size_t panels = (bits_ + kPanelBits - 1) / kPanelBits;
  const size_t tasks = panels * ((vectors.size() + kVectorsPerTask - 1) / kVectorsPerTask);
  const auto work = [&](size_t task) {
    if (!cancellation.Check().ok()) return;
    const size_t first = task / panels * kVectorsPerTask;
    SketchPanel(vectors.subspan(first, std::min(kVectorsPerTask, vectors.size() - first)),
                dimension, task % panels * kPanelBits, sketches.data() + first * sketch_bytes());
  };
  if (threads != nullptr) {
    threads->ParallelFor(tasks, 1, work);
  } else {
    for (size_t task = 0; task < tasks; ++task) work(task);
  }
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  return sketches;
}

absl::StatusOr<std::string> Sketcher::Dense(std::span<const float> vectors, size_t dimension,
                                            const Cancellation& cancellation) const {
  if (dimension == 0) return Invalid("dimension is 0; give the number of components of a vector");
  if (vectors.size() % dimension != 0) {
    return Invalid("vectors have ", vectors.size(), " components, which is not a multiple of the ",
                   "dimension ", dimension);
  }
  const size_t count = vectors.size() / dimension;
  SIXHOP_RETURN_IF_ERROR(CheckCount(count));
  for (size_t i = 0; i < vectors.size(); ++i) {
    if (!std::isfinite(vectors[i])) return NotFinite(i / dimension, i % dimension, vectors[i]);
  }
  if (dimension <= kMaxDimension) {
    std::vector<const float*> rows(count);
    for (size_t row = 0; row < count; ++row) rows[row] = &vectors[row * dimension];
    return Stored(rows, dimension, nullptr, cancellation);
  }
  // A panel would be too large, and a request has room for few such vectors to share it.
  std::string sketches(count * sketch_bytes(), 0);
  std::vector<Component> components;
  for (size_t row = 0; row < count; ++row) {
    components.clear();
    for (uint32_t i = 0; i < dimension; ++i) {
      if (const float value = vectors[row * dimension + i]; value != 0) {
        components.push_back({i, value});
      }
    }
    SIXHOP_RETURN_IF_ERROR(SketchOne(components, &sketches[row * sketch_bytes()], cancellation));
  }
  return sketches;
}

absl::StatusOr<std::string> Sketcher::Sparse(const SparseVectors& vectors,
                                             const Cancellation& cancellation) const {
  const uint64_t total = std::accumulate(vectors.sizes.begin(), vectors.sizes.end(), uint64_t{0});
  if (total != vectors.indexes.size() || total != vectors.values.size()) {
    return Invalid("sizes add up to ", total, ", but there are ", vectors.indexes.size(),
                   " indexes and ", vectors.values.size(), " values; make all three equal");
  }
  SIXHOP_RETURN_IF_ERROR(CheckCount(vectors.sizes.size()));
  // Every row is checked before the first is sketched, so that a refusal comes at once.
  std::vector<Component> components(total);
  for (size_t i = 0; i < total; ++i) components[i] = {vectors.indexes[i], vectors.values[i]};
  for (size_t row = 0, begin = 0; row < vectors.sizes.size(); begin += vectors.sizes[row++]) {
    const std::span own = std::span(components).subspan(begin, vectors.sizes[row]);
    std::ranges::sort(own, {}, &Component::index);
    for (size_t i = 0; i < own.size(); ++i) {
      if (!std::isfinite(own[i].value)) return NotFinite(row, own[i].index, own[i].value);
      if (i > 0 && own[i].index == own[i - 1].index) {
        return Invalid("row ", row, ": index ", own[i].index, " comes twice; give it one value");
      }
    }
  }
  std::string sketches(vectors.sizes.size() * sketch_bytes(), 0);
  for (size_t row = 0, begin = 0; row < vectors.sizes.size(); begin += vectors.sizes[row++]) {
    SIXHOP_RETURN_IF_ERROR(SketchOne(std::span(components).subspan(begin, vectors.sizes[row]),
                                     &sketches[row * sketch_bytes()], cancellation));
  }
  return sketches;
}

}  // namespace sixhop
