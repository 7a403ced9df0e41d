// The positions in a cluster's logs that a client has seen, so that it reads its own writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace sixhop::client {

// A token is a list of entries ID=N.N.N: the catalog's, whose ID is 0, and a collection's. A node
// shows its latest state to a call that lacks an entry. So dropping one is safe, and sending one
// that is older than an acknowledged write is not. Entries are kept by ID, so that a collection and
// its aliases share one. Thread-safe.
class Tokens {
 public:
  static constexpr size_t kMaxEntries = 4'096;

  struct Header {
    std::string token;
    uint64_t stamp = 0;  // For Merge.
  };

  // For a call whose request names `name`, which may be empty.
  Header For(const std::string& name);
  // Takes in the token of that call's reply.
  void Merge(const std::string& name, const std::string& token, uint64_t stamp);
  // After a write that failed. Its name may have been an alias of any collection.
  void Forget();

 private:
  struct Name {
    std::string id;
    uint64_t used = 0;
  };
  struct Entry {
    std::vector<uint64_t> positions;
    // losses_ when it was made. A call that began before that may be older than what was lost, so
    // the entry is sent only once a later call has answered for it.
    uint64_t born = 0;
    bool trusted = false;
    uint64_t used = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Name> names_;
  std::map<std::string, Entry> entries_;
  uint64_t losses_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace sixhop::client
