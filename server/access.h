// What a caller may do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sixhop::server {

// Each includes those before it.
enum class Access {
  kRead,   // Reads and measures, and changes nothing.
  kWrite,  // Changes points.
  kAdmin,  // Makes, changes and removes collections and aliases.
};

// What one API key allows. The default allows everything.
struct Grant {
  Access access = Access::kAdmin;
  // Collections by their own names. One that ends in '*' is a prefix. None means all.
  std::vector<std::string> collections;

  bool limited() const { return !collections.empty(); }

  bool Covers(std::string_view name) const {
    for (const std::string_view pattern : collections) {
      if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                 : name == pattern) {
        return true;
      }
    }
    return !limited();
  }
};

}  // namespace sixhop::server
