// The arithmetic on vectors and codes. Each kernel is written once, and compiled for every
// instruction set. Pointers need no alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace sixhop::simd {

// Rotated vectors and codes have a multiple of this many coordinates. In a block of a 4-bit code,
// byte j holds coordinate j in its low half and coordinate j + 64 in its high half. A half of value
// c stands for c - 7.5.
inline constexpr size_t kBlockCoordinates = 128;
inline constexpr size_t kBlockBytes = 64;
inline constexpr size_t kRotationRounds = 2;

// What a 4-bit code leaves out.
struct CodeFactors {
  float norm;   // The length of the coded vector.
  float scale;  // Times the code, gives a vector whose inner products are unbiased.
};

// A query in signed bytes. Its estimate for a code is
//   offset + norm_weight * norm^2 + product_weight * scale * <bytes, code>.
struct ByteQuery {
  const int8_t* bytes;
  size_t coordinates;
  int32_t sum;  // Of the bytes.
  float offset;
  float norm_weight;
  float product_weight;
};

struct ByteScale {
  float step;  // Times the bytes, gives the vector.
  int32_t sum;
};

struct Products {
  double query_row;
  double row_row;
};

struct Kernels {
  std::string_view target;

  // Exact sums, in doubles.
  double (*squared_distance)(const double* query, const float* row, size_t n);
  Products (*products)(const double* query, const float* row, size_t n);
  // Converts, and returns the squared length.
  double (*widen)(const float* row, size_t n, double* out);
  // Writes the direction of gain * vector - centre (zeros if it has none), and returns its length.
  double (*direction)(const double* vector, double gain, const float* centre, size_t n, float* out);

  // An orthogonal transform that spreads every coordinate over all. `signs` holds
  // kRotationRounds * n values of +1 or -1, and `scratch` has room for n.
  void (*rotate)(float* vector, const float* signs, size_t n, float* scratch);
  // Codes a rotated unit vector in n / 2 bytes, and returns its scale.
  float (*encode)(const float* unit, size_t n, uint8_t* code);
  // The same in n signed bytes.
  ByteScale (*quantize)(const float* unit, size_t n, int8_t* bytes);
  // The bytes stand for the code itself, with a step of one half.
  ByteScale (*decode)(const uint8_t* code, size_t n, int8_t* bytes);
  // out[i] is the estimate for row rows[i] of `codes` and `factors`.
  void (*estimate)(const ByteQuery& query, const uint8_t* codes, const CodeFactors* factors,
                   const uint32_t* rows, size_t count, float* out);
};

// The kernels of every instruction set that this CPU has, the fastest first.
std::vector<const Kernels*> SupportedKernels();

inline const Kernels& BestKernels() {
  static const Kernels& best = *SupportedKernels().front();
  return best;
}

}  // namespace sixhop::simd
