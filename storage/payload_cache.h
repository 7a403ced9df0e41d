#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"

namespace sixhop::storage {

// Recently read payloads, by their stored key. Finding ten hits' payloads in RocksDB's own cache
// takes a good part of a search's time. Thread-safe.
class PayloadCache {
 public:
  explicit PayloadCache(size_t max_bytes) : max_generation_bytes_(max_bytes / kStripes / 2) {}

  // Sets `payload` if it returns true.
  bool Find(std::string_view key, std::string& payload);
  // Does nothing unless `still_current` holds. No Erase of the key runs between that and the
  // insert.
  void Insert(std::string_view key, std::string_view payload,
              absl::FunctionRef<bool()> still_current);
  void Erase(std::string_view key);
  // Takes time in proportion to the whole cache.
  void ErasePrefix(std::string_view prefix);

  // Erased entries count until their generation goes.
  size_t bytes();
  size_t max_bytes() const { return 2 * kStripes * max_generation_bytes_; }

 private:
  static constexpr size_t kStripes = 64;

  using Entries = absl::flat_hash_map<std::string, std::string>;

  // When the young generation is full it replaces the old one. A hit there makes an entry young
  // again, so a hit usually writes nothing.
  struct Stripe {
    std::mutex mutex;
    Entries young;
    Entries old;
    size_t young_bytes = 0;  // Erased entries still count.
    size_t old_bytes = 0;
  };

  Stripe& StripeOf(std::string_view key);
  void Admit(Stripe& stripe, std::string_view key, std::string_view payload) const;

  const size_t max_generation_bytes_;
  std::array<Stripe, kStripes> stripes_;
};

}  // namespace sixhop::storage
