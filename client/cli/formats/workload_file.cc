#include "client/cli/formats/workload_file.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "client/cli/formats/hdf5_handle.h"

namespace sixhop::formats {
namespace {

constexpr size_t kImageGrowthBytes = size_t{1} << 20;

bool WriteAttribute(hid_t file, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(file, name, type, *space, H5P_DEFAULT, H5P_DEFAULT));
  return H5Awrite(*attribute, type, value) >= 0;
}

bool WriteArray(hid_t file, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                const void* values) {
  const Handle space(H5Screate_simple(shape.size(), shape.data(), nullptr));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(*creation, false);
  const Handle dataset(H5Dcreate2(file, name, type, *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
  return H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
}

hid_t NewTextType(size_t bytes) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, bytes);
  H5Tset_cset(type, H5T_CSET_UTF8);
  if (bytes != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

std::optional<std::vector<int64_t>> AsIntegers(const std::vector<std::string>& ids) {
  std::vector<int64_t> numbers(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    std::from_chars(ids[i].data(), ids[i].data() + ids[i].size(), numbers[i]);
    if (std::to_string(numbers[i]) != ids[i]) return std::nullopt;
  }
  return numbers;
}

bool WriteIds(hid_t file, const char* name, const std::vector<hsize_t>& shape,
              const std::vector<std::string>& ids) {
  if (const auto numbers = AsIntegers(ids)) {
    return WriteArray(file, name, H5T_NATIVE_INT64, shape, numbers->data());
  }
  const size_t width = std::ranges::max(ids, {}, &std::string::size).size();
  std::string padded;
  for (const std::string& id : ids) padded.append(id).append(width - id.size(), '\0');
  return WriteArray(file, name, *Handle(NewTextType(width)), shape, padded.data());
}

}  // namespace

absl::StatusOr<std::string> EncodeWorkload(const Workload& workload) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(*access, kImageGrowthBytes, /*backing_store=*/false);
  // HDF5 first tries to open the name even of a file in memory, and none can have this one.
  const Handle file(H5Fcreate("/dev/null/workload", H5F_ACC_TRUNC, H5P_DEFAULT, *access));
  const hsize_t count = workload.test.size() / workload.dimension;
  const char* const distance = workload.distance.c_str();
  bool written = WriteAttribute(*file, "distance", *Handle(NewTextType(H5T_VARIABLE)),
                                static_cast<const void*>(&distance)) &&
                 WriteAttribute(*file, "k", H5T_NATIVE_UINT32, &workload.k) &&
                 WriteAttribute(*file, "seed", H5T_NATIVE_UINT64, &workload.seed) &&
                 WriteArray(*file, "test", H5T_NATIVE_FLOAT, {count, workload.dimension},
                            workload.test.data()) &&
                 WriteIds(*file, "neighbors", {count, workload.k}, workload.neighbors) &&
                 WriteArray(*file, "distances", H5T_NATIVE_FLOAT, {count, workload.k},
                            workload.distances.data());
  for (const auto& [name, values] : workload.measures) {
    written = written && WriteArray(*file, name.c_str(), H5T_NATIVE_FLOAT, {count}, values.data());
  }
  written = written && H5Fflush(*file, H5F_SCOPE_GLOBAL) >= 0;
  std::string image(std::max<ssize_t>(H5Fget_file_image(*file, nullptr, 0), 0), '\0');
  if (written && H5Fget_file_image(*file, image.data(), image.size()) > 0) return image;
  return absl::ResourceExhaustedError(
      "HDF5 cannot build the file in memory; ask for fewer queries");
}

}  // namespace sixhop::formats
