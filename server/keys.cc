#include "server/keys.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/model/validate.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxKeyBytes = 4'096;
constexpr std::array kAccessNames = {"read-only", "read-write", "admin"};

absl::StatusOr<Access> ParseAccess(std::string word) {
  absl::AsciiStrToLower(&word);
  std::ranges::replace(word, '_', '-');
  const auto* name = std::ranges::find(kAccessNames, word);
  if (name != kAccessNames.end()) return static_cast<Access>(name - kAccessNames.begin());
  return absl::InvalidArgumentError("write the key, a space, and admin, read-write or read-only");
}

absl::StatusOr<Key> ParseKey(absl::string_view line) {
  const size_t space = std::min(line.find_first_of(" \t"), line.size());
  Key key{.secret = std::string(line.substr(0, space))};
  SIXHOP_RETURN_IF_ERROR(ValidateKey(key.secret));
  line.remove_prefix(space);
  const std::vector<std::string> words =
      absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t,;"), absl::SkipEmpty());
  SIXHOP_ASSIGN_OR_RETURN(key.grant.access, ParseAccess(words.empty() ? "" : words[0]));
  for (size_t i = 1; i < words.size(); ++i) {
    std::string name = words[i];
    if (name.ends_with('*')) name.back() = 'x';
    if (!ValidateName("collection", name).ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "word ", i + 2, " is not a collection's name, or the start of one followed by '*'"));
    }
    key.grant.collections.push_back(words[i]);
  }
  if (std::ranges::contains(key.grant.collections, "*")) key.grant.collections.clear();
  return key;
}

}  // namespace

const char* AccessName(Access access) { return kAccessNames[static_cast<size_t>(access)]; }

absl::Status ValidateKey(std::string_view secret) {
  if (!secret.empty() && secret.size() <= kMaxKeyBytes &&
      std::ranges::all_of(secret, absl::ascii_isgraph)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("a key is 1 to ", kMaxKeyBytes, " visible ASCII characters, without spaces"));
}

absl::StatusOr<std::vector<Key>> ParseKeys(std::string_view text) {
  std::vector<Key> keys;
  std::map<std::string, size_t> lines;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    absl::StatusOr<Key> key = ParseKey(line);
    if (!key.ok()) return Annotate(key.status(), absl::StrCat("line ", number));
    if (const auto [first, is_new] = lines.emplace(key->secret, number); !is_new) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, ": its key is also on line ", first->second));
    }
    keys.push_back(*std::move(key));
  }
  return keys;
}

// Keys are found by a hash with a secret seed, so that the cost does not grow with their number,
// and where a guess lands says nothing about them.
struct Keyring::Table {
  struct Entry {
    std::string secret;
    std::shared_ptr<const Grant> grant;
  };

  uint64_t Hash(std::string_view secret) const {
    return XXH3_64bits_withSeed(secret.data(), secret.size(), seed);
  }

  const Entry* Find(std::string_view secret) const {
    for (auto [it, end] = entries.equal_range(Hash(secret)); it != end; ++it) {
      const Entry& entry = it->second;
      if (entry.secret.size() == secret.size() &&
          CRYPTO_memcmp(entry.secret.data(), secret.data(), secret.size()) == 0) {
        return &entry;
      }
    }
    return nullptr;
  }

  uint64_t seed = 0;
  std::unordered_multimap<uint64_t, Entry> entries;
};

void Keyring::Replace(const std::vector<Key>& keys) {
  const auto table = std::make_shared<Table>();
  SIXHOP_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(&table->seed), sizeof(uint64_t)) == 1);
  for (const Key& key : keys) {
    if (table->Find(key.secret) != nullptr) continue;
    table->entries.insert(
        {table->Hash(key.secret), {key.secret, std::make_shared<const Grant>(key.grant)}});
  }
  const std::lock_guard lock(mutex_);
  table_ = table;
  current_ = table.get();
}

absl::StatusOr<std::shared_ptr<const Grant>> Keyring::Authenticate(std::string_view header) const {
  constexpr absl::string_view kScheme = "Bearer ";
  absl::string_view secret(header.data(), header.size());
  if (!absl::StartsWithIgnoreCase(secret, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs an API key; send the header \"authorization: Bearer KEY\"");
  }
  secret = absl::StripAsciiWhitespace(secret.substr(kScheme.size()));

  // The copy keeps its table alive, so no other can have that address.
  thread_local std::shared_ptr<const Table> table;
  if (table.get() != current_) {
    const std::lock_guard lock(mutex_);
    table = table_;
  }
  if (const Table::Entry* entry = table->Find({secret.data(), secret.size()})) return entry->grant;
  return absl::UnauthenticatedError("the API key is not one of this server's");
}

}  // namespace sixhop::server
