#pragma once

#include <random>
#include <vector>

#include "core/vectors/vector_table.h"

namespace sixhop {

inline std::vector<float> NormalVector(size_t dimension, std::mt19937& random, float mean = 0) {
  std::vector<float> vector(dimension);
  for (float& component : vector) component = std::normal_distribution<float>(mean)(random);
  return vector;
}

// Normal vectors, coded around the origin.
inline VectorTable NormalTable(Metric metric, size_t count, size_t dimension, std::mt19937& random,
                               float mean = 0) {
  VectorTable table(std::make_shared<Codebook>(metric, std::vector<float>(dimension)));
  SIXHOP_CHECK(table.Grow(count).ok());
  for (Slot slot = 0; slot < count; ++slot) table.Put(slot, NormalVector(dimension, random, mean));
  return table;
}

}  // namespace sixhop
