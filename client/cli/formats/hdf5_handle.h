#pragma once

#include <hdf5.h>

#include <utility>

namespace sixhop::formats {

// Owns an HDF5 object of any kind.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (valid()) H5Idec_ref(id_);
  }

  bool valid() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace sixhop::formats
