#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "core/engine/engine.h"

namespace sixhop::server {

// Tells whether a call would wait for its collection to load. Collections load only after a start,
// so once all have, this costs nothing. Thread-safe.
class LoadWatch {
 public:
  bool IsLoading(const Engine& engine, std::string_view collection) {
    if (all_loaded_) return false;
    const auto loads = [](const CollectionInfo& info) {
      return info.state == CollectionState::kLoading;
    };
    if (const auto info = engine.Describe(collection); info.ok() && loads(*info)) return true;
    if (std::ranges::none_of(engine.List("", SIZE_MAX), loads)) all_loaded_ = true;
    return false;
  }

 private:
  std::atomic<bool> all_loaded_ = false;
};

}  // namespace sixhop::server
