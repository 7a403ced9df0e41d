#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/model/collection.h"

namespace sixhop {

// The names and aliases of collections, which share one space. Each leads to a collection's number.
struct NameTable {
  using Numbers = std::map<std::string, uint64_t, std::less<>>;

  // Takes a name or an alias.
  absl::StatusOr<uint64_t> Find(std::string_view name) const;
  absl::Status CheckUnused(std::string_view name) const;
  std::vector<std::string> AliasesOf(uint64_t number) const;

  // Takes a collection's own name, removes its aliases with it, and returns its number.
  absl::StatusOr<uint64_t> Remove(std::string_view name);
  // The aliases after the changes.
  absl::StatusOr<Numbers> ChangedAliases(std::span<const AliasChange> changes) const;

  Numbers names;
  Numbers aliases;
};

}  // namespace sixhop
