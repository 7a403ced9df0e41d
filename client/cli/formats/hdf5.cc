// HDF5 files as ann-benchmarks and VIBE write them: matrices named "train" and "test", and the
// metric in the file's attribute "distance".
#include <hdf5.h>

#include <array>
#include <utility>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/hdf5_handle.h"
#include "client/cli/formats/matrix_source.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

// Holds the chunks that a block of rows crosses, so that each is decompressed once.
constexpr size_t kChunkCacheBytes = size_t{256} << 20;
constexpr size_t kChunkCacheSlots = 10'007;

// Empty unless the attribute is one string.
std::string ReadTextAttribute(hid_t file, const char* name) {
  const Handle attribute(H5Aopen(file, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(*attribute));
  const Handle space(H5Aget_space(*attribute));
  if (H5Tget_class(*type) != H5T_STRING || H5Sget_simple_extent_npoints(*space) != 1) return "";
  if (H5Tis_variable_str(*type) > 0) {
    char* text = nullptr;
    if (H5Aread(*attribute, *type, static_cast<void*>(&text)) < 0 || text == nullptr) return "";
    std::string copy = text;
    H5free_memory(text);
    return copy;
  }
  std::array<char, 64> text{};
  if (H5Tget_size(*type) >= text.size() || H5Aread(*attribute, *type, text.data()) < 0) return "";
  return text.data();
}

std::string ListNames(hid_t file) {
  constexpr hsize_t kMaxListedNames = 12;
  std::string names;
  std::array<char, 128> name{};
  for (hsize_t i = 0; i < kMaxListedNames; ++i) {
    if (H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, i, name.data(), name.size(),
                           H5P_DEFAULT) < 0) {
      break;
    }
    names += Cat(i == 0 ? "" : ", ", Quote(name.data()));
  }
  return names.empty() ? "nothing" : names;
}

// A file that someone else wrote must not make us read other files of this machine.
herr_t RefuseExternalLink(const char* /*file*/, const char* /*group*/, const char* /*target_file*/,
                          const char* /*target*/, unsigned* /*flags*/, hid_t /*access*/,
                          void* met) {
  *static_cast<bool*>(met) = true;
  return -1;
}

class Hdf5Source final : public MatrixSource {
 public:
  using MatrixSource::MatrixSource;

 private:
  absl::Status ReadHeader() override {
    if (!setup_.input->unread_bytes()) {
      return Invalid("HDF5 cannot be read from a pipe; name the file");
    }
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const Handle file(H5Fopen(setup_.input->path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    if (!file.valid()) {
      return Invalid("HDF5 cannot open it: it is damaged, cut short, or being written");
    }
    RETURN_IF_ERROR(ReadMetric(*file));

    const std::string& name = setup_.options.dataset;
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(*access, kChunkCacheSlots, kChunkCacheBytes, /*rdcc_w0=*/1);
    bool linked = false;
    H5Pset_elink_cb(*access, RefuseExternalLink, &linked);
    dataset_ = Handle(H5Dopen2(*file, name.c_str(), *access));
    if (linked) return Invalid(Quote(name), " is a link to another file; name that file instead");
    if (!dataset_.valid()) {
      return Invalid("it has no dataset ", Quote(name), "; choose with --dataset from ",
                     ListNames(*file));
    }
    const absl::Status status = ReadShape();
    return status.ok() ? status : Within(Cat("dataset ", Quote(name)), status);
  }

  absl::Status ReadMetric(hid_t file) {
    const std::string distance = Folded(ReadTextAttribute(file, "distance"));
    if (distance == "euclidean") {
      info_.metric = "l2";
    } else if (distance == "angular" || distance == "cosine" || distance == "normalized") {
      info_.metric = "cosine";
    } else if (distance == "ip" || distance == "dot") {
      info_.metric = "dot";
    } else if (distance == "hamming" || distance == "jaccard") {
      return Invalid("its distance is ", distance,
                     ", so it holds bits or sets; only cosine, l2 and dot vectors can be imported");
    } else if (!distance.empty()) {
      info_.notes.push_back(
          Cat("its distance ", Quote(distance), " is none of cosine, l2 and dot"));
    }
    return absl::OkStatus();
  }

  absl::Status ReadShape() {
    const Handle type(H5Dget_type(*dataset_));
    const Handle space(H5Dget_space(*dataset_));
    const H5T_class_t kind = H5Tget_class(*type);
    if ((kind != H5T_FLOAT && kind != H5T_INTEGER) || H5Sget_simple_extent_ndims(*space) != 2) {
      return Invalid("it is not a matrix of numbers; choose another with --dataset");
    }
    std::array<hsize_t, 2> shape{};
    H5Sget_simple_extent_dims(*space, shape.data(), nullptr);
    RETURN_IF_ERROR(SetShape(shape[0], shape[1]));
    if (shape[0] == 0 || IsStored(shape, *space)) return absl::OkStatus();
    return Invalid("it states ", shape[0], " rows, but not all of them are stored in this file");
  }

  // HDF5 would make up zeros for what was never written, and open other files that this one names.
  bool IsStored(const std::array<hsize_t, 2>& shape, hid_t space) const {
    const Handle creation(H5Dget_create_plist(*dataset_));
    if (H5Pget_layout(*creation) != H5D_CHUNKED) {
      return H5Pget_external_count(*creation) == 0 && H5Dget_storage_size(*dataset_) != 0;
    }
    std::array<hsize_t, 2> chunk{};
    hsize_t stored = 0;
    if (H5Pget_chunk(*creation, 2, chunk.data()) != 2 || chunk[0] == 0 || chunk[1] == 0 ||
        H5Dget_num_chunks(*dataset_, space, &stored) < 0) {
      return false;
    }
    return stored / ((shape[1] - 1) / chunk[1] + 1) > (shape[0] - 1) / chunk[0];
  }

  absl::Status ReadRows(uint64_t first, std::vector<float>& values) override {
    const std::array<hsize_t, 2> start = {first, 0};
    const std::array<hsize_t, 2> count = {BlockRows(first), info_.dimension};
    values.resize(count[0] * count[1]);
    if (values.empty()) return absl::OkStatus();
    const Handle rows(H5Dget_space(*dataset_));
    const Handle memory(H5Screate_simple(2, count.data(), nullptr));
    H5Sselect_hyperslab(*rows, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    if (H5Dread(*dataset_, H5T_NATIVE_FLOAT, *memory, *rows, H5P_DEFAULT, values.data()) < 0) {
      return Invalid("HDF5 cannot read it: it is damaged, or compressed by neither gzip nor szip");
    }
    return absl::OkStatus();
  }

  Handle dataset_;  // Keeps the file open.
};

}  // namespace

std::unique_ptr<Source> MakeHdf5Source(SourceSetup setup) {
  return std::make_unique<Hdf5Source>(std::move(setup));
}

}  // namespace sixhop::formats
