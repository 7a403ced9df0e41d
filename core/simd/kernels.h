// The arithmetic on vectors and codes. Each kernel is written once, and compiled for every
// instruction set. Pointers need no alignment, unless a kernel says so.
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

// A tile holds unsigned codes as the columns of a matrix, in panels of this many. In a panel, word
// g * kPanelColumns + c holds coordinates 4g to 4g + 3 of column c.
inline constexpr size_t kPanelColumns = 64;
// A tile is multiplied by this many rows of signed bytes at a time.
inline constexpr size_t kTileRows = 6;
inline constexpr size_t kMaxNearestColumns = 1'024;

// The score of a row for column c of a tile is
//   row.offset + offset[c] + row.gain * scale[c] * (row.products[c] - row.zero_product).
struct TileRow {
  const int32_t* products;
  float zero_product;
  float gain;
  float offset;
};

struct TileColumns {
  size_t count;  // Whole panels.
  const float* offset;
  const float* scale;
  const float* extra;  // A weight for `nearest`, and an error for `within`.
};

struct TileHit {
  float score;
  uint32_t column;
};

// A block holds this many sketches of `bits` bits, a multiple of kBlockCoordinates. First come a
// word for each lane, with the upper halves of two floats: its offset above its slope. Then byte
// 16 * g + SketchByte(lane) says which of coordinates 8g to 8g + 7 are negative.
inline constexpr size_t kSketchLanes = 16;
inline constexpr size_t kSketchFactorBytes = 4 * kSketchLanes;
// Sums of more would overflow.
inline constexpr size_t kMaxSketchBits = 2'048;
constexpr size_t SketchByte(size_t lane) { return lane % 8 * 2 + lane / 8; }

struct ScaledCode {
  const uint8_t* code;
  float scale;
};

// Of an edge between two coded vectors. The last two cover the sketched coordinates alone.
struct SketchSums {
  float squared_length;
  float along_from;  // Its product with its start.
  float absolute_sum;
  float signs_from;  // The product of its signs with its start.
};

struct SketchQuery {
  const uint8_t* tables;
  size_t bits;
  float step;
};

inline constexpr size_t kKeyMargin = 8;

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

  // Both fill a tile's column, given its first word. Byte b becomes (b + 128) / 2, rounded down. A
  // code's halves stay as they are, and the squared length of what they stand for is returned.
  void (*pack_bytes)(const int8_t* bytes, size_t n, uint32_t* column);
  float (*pack_code)(const uint8_t* code, size_t n, uint32_t* column);
  // products[r * columns + c] is the product of row r of kTileRows with column c.
  void (*multiply)(const int8_t* const* rows, const uint32_t* panels, size_t columns, size_t n,
                   int32_t* products);
  // The k columns whose scores, at least 0 and times their weights, are the least, in order and to
  // 13 bits. There are at most kMaxNearestColumns.
  void (*nearest)(const TileRow& row, const TileColumns& columns, size_t k, TileHit* hits);
  // The columns whose scores, less `allowance` times their errors, are at most `limit`. Returns
  // their number. `hits` has room for every column.
  size_t (*within)(const TileRow& row, const TileColumns& columns, float allowance, float limit,
                   TileHit* hits);

  // Writes the signs of the first `bits` coordinates of to - from, given its lane's first byte.
  SketchSums (*sketch)(ScaledCode from, ScaledCode to, size_t n, size_t bits, uint8_t* signs);
  // Fills 4 * bits bytes of tables for a query, and returns their step.
  float (*tabulate)(const float* vector, size_t bits, uint8_t* tables);
  // A bit for each lane of the block where offset + slope * (<signs, query> + allowance) is at most
  // `limit`.
  uint32_t (*screen)(const SketchQuery& query, const uint8_t* block, float allowance, float limit);

  // Inserts a key among sorted ones, after any that equal it, and returns its rank. `keys` starts
  // at a cache line, after kKeyMargin keys of the lowest value, and has room for that many more.
  size_t (*insert_key)(int64_t* keys, size_t size, int64_t key);
};

// The kernels of every instruction set that this CPU has, the fastest first.
std::vector<const Kernels*> SupportedKernels();

inline const Kernels& BestKernels() {
  static const Kernels& best = *SupportedKernels().front();
  return best;
}

}  // namespace sixhop::simd
