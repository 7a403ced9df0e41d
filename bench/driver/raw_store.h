// The RocksDB part of a call's floor.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sixhop::bench {

// The database of a data folder with one collection, opened with the server's settings and none of
// its code. Families go by name, and each method returns the seconds that RocksDB took.
class RawStore {
 public:
  using Strings = std::span<const std::string>;

  explicit RawStore(const std::string& database);
  ~RawStore();

  // Every id must have an entry.
  double Read(const std::string& family, Strings ids) const;
  // Up to `count` entries, from the first id that is at least `from`.
  double Scan(const std::string& family, const std::string& from, size_t count) const;
  // One synced batch. It puts the values of the ids in `like` under `ids`, or deletes `ids`.
  double Write(Strings families, Strings ids, Strings like) const;
  // Writes the families to a new database, in synced batches of `batch_bytes`.
  double CopyTo(const std::string& database, Strings families, size_t batch_bytes) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::bench
