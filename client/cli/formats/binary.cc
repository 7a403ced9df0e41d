// The formats that hold bare numbers: npy, fvecs and fbin with their kin.
#include <algorithm>
#include <cstring>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/matrix_source.h"
#include "client/cli/formats/npy_header.h"

namespace sixhop::formats {
namespace {

uint32_t LoadUint32(std::string_view bytes) {
  uint32_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

absl::Status CutShort() { return Invalid("the file ends too early; it was cut short"); }

// A header that gives the shape, and then every element.
class PackedSource : public MatrixSource {
 public:
  using MatrixSource::MatrixSource;

 protected:
  absl::Status SetLayout(const NpyHeader& header) {
    RETURN_IF_ERROR(SetShape(header.rows, header.dimension));
    layout_ = header;
    convert_ = FindConverter(header.type);
    const std::optional<uint64_t> bytes = setup_.input->unread_bytes();
    if (!bytes && header.fortran_order) {
      return Invalid(
          "an array in Fortran order cannot be read from a pipe; name the file, or save "
          "numpy.ascontiguousarray(array)");
    }
    if (!bytes || (*bytes / row_bytes() == header.rows && *bytes % row_bytes() == 0)) {
      return absl::OkStatus();
    }
    return Invalid(
        "its header states ", header.rows, " rows of ", row_bytes(), " bytes, but ", *bytes,
        " bytes follow; ",
        *bytes / row_bytes() < header.rows ? "it was cut short" : "something was appended to it",
        ", or it has another format");
  }

 private:
  size_t row_bytes() const { return layout_.dimension * layout_.type.bytes; }

  absl::Status ReadRows(uint64_t first, std::vector<float>& values) override {
    if (layout_.fortran_order) return ReadColumns(first, values);
    ASSIGN_OR_RETURN(const std::string_view bytes, setup_.input->Peek(row_bytes()));
    if (first == layout_.rows) {
      values.clear();
      return bytes.empty()
                 ? absl::OkStatus()
                 : Invalid("more data follows the ", first, " rows that the header states");
    }
    if (bytes.size() < row_bytes()) return CutShort();
    values.resize(layout_.dimension);
    convert_(bytes, values);
    setup_.input->Skip(row_bytes());
    return absl::OkStatus();
  }

  absl::Status ReadColumns(uint64_t first, std::vector<float>& values) const {
    const size_t rows = BlockRows(first);
    values.resize(rows * layout_.dimension);
    std::vector<char> bytes(rows * layout_.type.bytes);
    std::vector<float> column(rows);
    for (size_t c = 0; rows != 0 && c < layout_.dimension; ++c) {
      RETURN_IF_ERROR(
          setup_.input->ReadAhead((c * layout_.rows + first) * layout_.type.bytes, bytes));
      convert_(bytes, column);
      for (size_t r = 0; r < rows; ++r) values[r * layout_.dimension + c] = column[r];
    }
    return absl::OkStatus();
  }

  NpyHeader layout_;
  Converter convert_ = nullptr;
};

class NpySource final : public PackedSource {
 public:
  using PackedSource::PackedSource;

 private:
  absl::Status ReadHeader() override {
    ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(*setup_.input));
    return SetLayout(header);
  }
};

class BinSource final : public PackedSource {
 public:
  BinSource(SourceSetup setup, ElementType type) : PackedSource(std::move(setup)), type_(type) {}

 private:
  absl::Status ReadHeader() override {
    constexpr size_t kHeaderBytes = 2 * sizeof(uint32_t);
    ASSIGN_OR_RETURN(const std::string_view bytes, setup_.input->Peek(kHeaderBytes));
    if (bytes.size() < kHeaderBytes) return CutShort();
    setup_.input->Skip(kHeaderBytes);
    return SetLayout({.type = type_,
                      .rows = LoadUint32(bytes),
                      .dimension = LoadUint32(bytes.substr(sizeof(uint32_t)))});
  }

  const ElementType type_;
};

class VecsSource final : public MatrixSource {
 public:
  VecsSource(SourceSetup setup, ElementType type)
      : MatrixSource(std::move(setup)), element_bytes_(type.bytes), convert_(FindConverter(type)) {}

 private:
  static constexpr size_t kPrefixBytes = sizeof(uint32_t);

  size_t row_bytes() const { return kPrefixBytes + info_.dimension * element_bytes_; }

  absl::Status ReadHeader() override {
    ASSIGN_OR_RETURN(const std::string_view bytes, setup_.input->Peek(kPrefixBytes));
    if (bytes.size() < kPrefixBytes) return CutShort();
    RETURN_IF_ERROR(SetShape(std::nullopt, LoadUint32(bytes)));
    const std::optional<uint64_t> size = setup_.input->unread_bytes();
    if (!size) return absl::OkStatus();
    if (*size % row_bytes() != 0) {
      return Invalid(
          "its ", *size, " bytes are no whole number of rows of ", row_bytes(),
          " bytes; it was cut short, its rows differ in dimension, or it has another format");
    }
    info_.row_count = *size / row_bytes();
    return absl::OkStatus();
  }

  absl::Status ReadRows(uint64_t /*first*/, std::vector<float>& values) override {
    ASSIGN_OR_RETURN(const std::string_view bytes, setup_.input->Peek(row_bytes()));
    values.resize(bytes.empty() ? 0 : info_.dimension);
    if (bytes.empty()) return absl::OkStatus();
    if (bytes.size() >= kPrefixBytes && LoadUint32(bytes) != info_.dimension) {
      return Invalid("it states a dimension of ", LoadUint32(bytes), ", but the first row has ",
                     info_.dimension);
    }
    if (bytes.size() < row_bytes()) return CutShort();
    convert_(bytes.substr(kPrefixBytes), values);
    setup_.input->Skip(row_bytes());
    return absl::OkStatus();
  }

  const size_t element_bytes_;
  const Converter convert_;
};

}  // namespace

std::unique_ptr<Source> MakeNpySource(SourceSetup setup) {
  return std::make_unique<NpySource>(std::move(setup));
}

std::unique_ptr<Source> MakeBinSource(SourceSetup setup, ElementType type) {
  return std::make_unique<BinSource>(std::move(setup), type);
}

std::unique_ptr<Source> MakeVecsSource(SourceSetup setup, ElementType type) {
  return std::make_unique<VecsSource>(std::move(setup), type);
}

}  // namespace sixhop::formats
