#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sixhop {

// A map in bytewise order of id whose copies are cheap and share their entries. It is a few
// immutable sorted runs, so one copy can be read while another is changed.
class SortedTable {
 public:
  struct Entry {
    std::string id;
    bool deleted = false;
    uint64_t version = 0;
    std::vector<float> vector;
    std::string payload;
  };
  using Run = std::vector<std::shared_ptr<const Entry>>;

  // Puts or deletes entries with distinct ids, in amortised logarithmic time each.
  void Apply(std::vector<Entry> entries);

  // Null if there is none.
  const Entry* Find(std::string_view id) const;
  // Every entry, in order.
  Run Entries() const;

 private:
  std::vector<std::shared_ptr<const Run>> runs_;  // Oldest first.
};

}  // namespace sixhop
