#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tests/client/formats/files.h"

namespace sixhop::formats {
namespace {

using Binary = FileTest;

const std::string kSix = Bytes<float>({1, 2, 3, 4, 5, 6});
constexpr const char* kTwoRows = "|1 2 3|;|4 5 6|;";

TEST_F(Binary, ReadsEveryNpyTypeInBothByteOrders) {
  struct Case {
    std::string type, bytes, row;
  };
  for (const auto& [type, bytes, row] :
       std::vector<Case>{{"f2", Bytes<uint16_t>({0xC100, 0x0001}), "-2.5 5.9604645e-08"},
                         {"f2", Bytes<uint16_t>({0x8000, 0x7BFF}), "-0.0 65504"},
                         {"f4", Bytes<float>({-2.5, 1e-45F}), "-2.5 1e-45"},
                         {"f8", Bytes<double>({0.1, -1e-60}), "0.1 -0.0"},
                         {"f16", Bytes<long double>({0.5, -3}), "0.5 -3"},
                         {"i1", Bytes<int8_t>({-128, 127}), "-128 127"},
                         {"i2", Bytes<int16_t>({-300, 2}), "-300 2"},
                         {"i4", Bytes<int32_t>({-70001, 2}), "-70001 2"},
                         {"i8", Bytes<int64_t>({-5'000'000'000, 2}), "-5e+09 2"},
                         {"u1", Bytes<uint8_t>({255, 2}), "255 2"},
                         {"u2", Bytes<uint16_t>({65535, 2}), "65535 2"},
                         {"u4", Bytes<uint32_t>({4'000'000'000, 2}), "4e+09 2"},
                         {"u8", Bytes<uint64_t>({10'000'000'000'000'000'000U, 2}), "1e+19 2"},
                         {"b1", Bytes<uint8_t>({1, 0}), "1 0"}}) {
    EXPECT_EQ(Read("a.npy", Npy("<" + type, "(1, 2)", bytes)), "|" + row + "|;") << type;
    std::string swapped(bytes.rbegin(), bytes.rend());
    std::rotate(swapped.begin(), swapped.begin() + swapped.size() / 2, swapped.end());
    EXPECT_EQ(Read("a.npy", Npy(">" + type, "(1, 2)", swapped)), "|" + row + "|;") << type;
  }
}

TEST_F(Binary, ReadsEveryNpyVersionUnderAnyName) {
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(Read("a.data", Npy("<f4", "(2L, 3L)", kSix, false, version)), kTwoRows);
    EXPECT_EQ(Pipe(Npy("<f4", "(2, 3)", kSix, false, version)), kTwoRows);
  }
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(2, 3)", kSix, false, 4)), "version 4"));
}

TEST_F(Binary, ReadsFortranOrderAcrossBlocks) {
  EXPECT_EQ(Read("a.npy", Npy("<f4", "(2, 3)", kSix, true)), "|1 3 5|;|2 4 6|;");
  EXPECT_TRUE(Refused(Pipe(Npy("<f4", "(2, 3)", kSix, true)), "cannot be read from a pipe"));

  constexpr size_t kRows = 2'100;
  constexpr size_t kDimension = 1'024;
  std::vector<int32_t> columns(kRows * kDimension);
  std::ranges::iota(columns, 0);
  const auto reader =
      OpenReader(Save("a.npy", Npy("<i4", "(2100, 1024)", Bytes(columns), true)), {});
  size_t row = 0;
  for (Batch batch; !(batch = (*reader)->Next().value()).empty();) {
    for (size_t i = 0; i < batch.size(); ++i, ++row) {
      ASSERT_EQ(batch.vectors[i * kDimension + 1'023], 1'023 * kRows + row);
    }
  }
  EXPECT_EQ(row, kRows);
}

TEST_F(Binary, RefusesAnNpyThatIsNoMatrixOfNumbers) {
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(6,)", kSix)), "reshape"));
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(1, 2, 3)", kSix)), "(1, 2, 3)"));
  EXPECT_TRUE(Refused(Read("a.npy", Npy("|O", "(2, 3)", kSix)), "not real numbers"));
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<c8", "(1, 3)", kSix)), "not real numbers"));
  EXPECT_TRUE(Refused(Read("a.npy", "a,b\n"), "does not start as an npy file"));
}

TEST_F(Binary, RefusesEveryTruncationAndExtraBytes) {
  const std::string dimension = Bytes<int32_t>({6});
  for (const auto& [format, content] :
       std::vector<std::array<std::string, 2>>{{"npy", Npy("<f4", "(2, 3)", kSix)},
                                               {"fbin", Bytes<int32_t>({2, 3}) + kSix},
                                               {"fvecs", dimension + kSix}}) {
    for (size_t size = 0; size <= content.size() + 1; ++size) {
      const std::string changed = (content + 'x').substr(0, size);
      EXPECT_EQ(!!Refused(Read("a." + format, changed), "a." + format), size != content.size());
      EXPECT_EQ(!!Refused(Pipe(changed, {.format = format}), "standard input"),
                size != content.size());
    }
  }
}

TEST_F(Binary, RefusesAbsurdSizes) {
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(4611686018427387906, 3)", kSix)), "cut short"));
  EXPECT_TRUE(Refused(Pipe(Npy("<f4", "(999999999999999, 3)", kSix)), "row 2: the file ends"));
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(1, 4294967302)", kSix)), "1 to 16384"));
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f4", "(5, 0)", "")), "1 to 16384"));
  EXPECT_TRUE(Refused(Read("a.npy", "\x93NUMPY\x02\x01\xFF\xFF\xFF\xFF{}"), "damaged"));
  EXPECT_TRUE(Refused(Read("a.fvecs", Bytes<int32_t>({-1, 0})), "1 to 16384"));
  EXPECT_TRUE(Refused(Read("a.fbin", Bytes<int32_t>({-1, 3}) + kSix), "cut short"));
}

TEST_F(Binary, NamesTheRowOfAComponentThatIsNotFinite) {
  for (const double bad : {std::nan(""), HUGE_VAL, 1e39}) {
    EXPECT_TRUE(Refused(Read("a.npy", Npy("<f8", "(2, 2)", Bytes<double>({1, 2, 3, bad}))),
                        "a.npy, row 1: component 1 is NaN, infinite or too large"));
  }
  EXPECT_TRUE(Refused(Read("a.npy", Npy("<f2", "(1, 1)", Bytes<uint16_t>({0x7E00}))), "row 0"));
}

TEST_F(Binary, ReadsTheBenchmarkFormats) {
  const std::string three = Bytes<int32_t>({3});
  const std::string fvecs = three + kSix.substr(0, 12) + three + kSix.substr(12);
  EXPECT_EQ(Read("a.FVECS", fvecs), kTwoRows);
  EXPECT_EQ(Pipe(fvecs, {.format = "fvecs"}), kTwoRows);
  EXPECT_TRUE(Refused(Pipe(fvecs), "pass --format"));
  EXPECT_EQ(Read("a.bvecs", three + "\x01\x02\xFF"), "|1 2 255|;");
  EXPECT_EQ(Read("a.ivecs", Bytes<int32_t>({2, -7, 8})), "|-7 8|;");
  EXPECT_EQ(Read("a.fbin", Bytes<int32_t>({2, 3}) + kSix), kTwoRows);
  EXPECT_EQ(Read("a.u8bin", Bytes<int32_t>({1, 1}) + "\xFF"), "|255|;");
  EXPECT_EQ(Read("a.i8bin", Bytes<int32_t>({1, 1}) + "\xFF"), "|-1|;");
  EXPECT_TRUE(
      Refused(Read("a.ivecs", Bytes<int32_t>({1, 7, 2, 8})), "row 1: it states a dimension of 2"));
}

struct Hdf5File {
  const char* distance = "euclidean";
  hsize_t rows = 2;  // Only the first two are written.
  bool compressed = false;
};

// As h5py writes it: the attribute is a UTF-8 string of variable length.
std::string SaveHdf5(const Hdf5File& spec) {
  const hid_t file = H5Fcreate("a.hdf5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, H5T_VARIABLE);
  H5Tset_cset(text, H5T_CSET_UTF8);
  const hid_t scalar = H5Screate(H5S_SCALAR);
  const hid_t attribute = H5Acreate2(file, "distance", text, scalar, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite(attribute, text, static_cast<const void*>(&spec.distance));

  const std::array<hsize_t, 2> shape = {spec.rows, 3};
  const std::array<hsize_t, 2> written = {2, 3};
  const std::array<hsize_t, 2> chunk = {2, 2};
  const std::array<hsize_t, 2> origin = {};
  const hid_t space = H5Screate_simple(2, shape.data(), nullptr);
  const hid_t memory = H5Screate_simple(2, written.data(), nullptr);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  if (spec.compressed) {
    H5Pset_chunk(creation, 2, chunk.data());
    H5Pset_deflate(creation, 1);
  }
  const hid_t train =
      H5Dcreate2(file, "train", H5T_IEEE_F64BE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  const hid_t test =
      H5Dcreate2(file, "test", H5T_STD_U8LE, memory, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, origin.data(), nullptr, written.data(), nullptr);
  H5Dwrite(train, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, kSix.data());
  H5Dwrite(test, H5T_NATIVE_UINT8, memory, memory, H5P_DEFAULT, "abcdef");
  for (const hid_t id : {test, train, creation, memory, space, attribute, scalar, text, file}) {
    H5Idec_ref(id);
  }
  return "a.hdf5";
}

TEST_F(Binary, ReadsHdf5) {
  EXPECT_EQ(Dump(SaveHdf5({.compressed = true})), kTwoRows);
  EXPECT_EQ(Dump(SaveHdf5({})), kTwoRows);
  EXPECT_EQ(Dump("a.hdf5", {.dataset = "test"}), "|97 98 99|;|100 101 102|;");
  EXPECT_TRUE(Refused(Dump("a.hdf5", {.dataset = "base"}), R"(--dataset from "test", "train")"));
  EXPECT_TRUE(Refused(Pipe(Load("a.hdf5")), "HDF5 cannot be read from a pipe"));
  EXPECT_TRUE(Refused(Read("b.h5", Load("a.hdf5").substr(0, 2'000)), "cut short"));
  EXPECT_TRUE(Refused(Dump(SaveHdf5({.rows = 1'000'000, .compressed = true})),
                      "not all of them are stored"));
}

TEST_F(Binary, FollowsNoLinkFromHdf5ToAnotherFile) {
  const hid_t file = H5Fcreate("link.hdf5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  H5Lcreate_external(SaveHdf5({}).c_str(), "train", file, "train", H5P_DEFAULT, H5P_DEFAULT);
  H5Fclose(file);
  EXPECT_TRUE(Refused(Dump("link.hdf5"), "a link to another file"));
}

TEST_F(Binary, TakesTheMetricFromHdf5) {
  for (const auto& [distance, metric] :
       std::vector<std::array<const char*, 2>>{{"euclidean", "l2"},
                                               {"angular", "cosine"},
                                               {"cosine", "cosine"},
                                               {"normalized", "cosine"},
                                               {"ip", "dot"},
                                               {"manhattan", ""}}) {
    EXPECT_EQ(OpenReader(SaveHdf5({.distance = distance}), {}).value()->info().metric, metric);
  }
  EXPECT_TRUE(Refused(Dump(SaveHdf5({.distance = "hamming"})), "bits or sets"));
}

}  // namespace
}  // namespace sixhop::formats
