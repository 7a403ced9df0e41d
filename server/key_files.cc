#include "server/key_files.h"

#include <fcntl.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/logging.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxKeyFileBytes = size_t{16} << 20;
constexpr size_t kRandomKeyBytes = 24;

absl::StatusOr<std::string> ReadText(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) > kMaxKeyFileBytes) {
    return absl::InvalidArgumentError(
        error ? error.message() : absl::StrCat("it has more than ", kMaxKeyFileBytes, " bytes"));
  }
  std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read it");
  std::string text(std::istreambuf_iterator<char>(file), {});
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.contains('\0')) {
    return absl::InvalidArgumentError("it is UTF-16 or binary; save it as UTF-8");
  }
  return text;
}

absl::StatusOr<std::vector<Key>> ParseLoneKey(std::string_view text) {
  const std::string secret(absl::StripAsciiWhitespace({text.data(), text.size()}));
  SIXHOP_RETURN_IF_ERROR(Annotate(ValidateKey(secret), "it must hold one key and nothing else"));
  return std::vector<Key>{{secret}};
}

// Only its owner can read the file, and it appears whole or not at all.
absl::Status MakeKeyFile(const std::filesystem::path& path) {
  std::array<unsigned char, kRandomKeyBytes> random{};
  SIXHOP_CHECK(RAND_bytes(random.data(), random.size()) == 1);
  const std::string line =
      absl::BytesToHexString({reinterpret_cast<const char*>(random.data()), random.size()}) + '\n';
  std::string draft = path.native() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  const bool made = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line) &&
                    fsync(file) == 0 && rename(draft.c_str(), path.c_str()) == 0;
  const int error = errno;
  if (file >= 0) close(file);
  if (!made) {
    if (file >= 0) unlink(draft.c_str());
    return absl::ErrnoToStatus(error, "cannot make the key file " + Quote(path.native()));
  }
  // Or a loss of power could take back a key that is already in use.
  const int folder = open(std::filesystem::absolute(path).parent_path().c_str(), O_DIRECTORY);
  if (folder >= 0) {
    fsync(folder);
    close(folder);
  }
  Announce("made an admin key, which is in " + Quote(path.native()));
  return absl::OkStatus();
}

}  // namespace

absl::Status KeyFiles::Load(File& file) {
  const std::string origin = "key file " + Quote(file.path.native());
  auto parsed = file.seen.ok() ? file.parse(*file.seen) : file.seen.status();
  if (!parsed.ok()) return Annotate(parsed.status(), origin);
  // Deleting such a key's line would not revoke it, but leave it an admin.
  const auto check_apart = [&](const std::string& secret, const std::string& source) {
    if (!std::ranges::contains(*parsed, secret, &Key::secret)) return absl::OkStatus();
    return absl::InvalidArgumentError(origin + " shares a key with " + source +
                                      "; keep each key in one place");
  };
  SIXHOP_RETURN_IF_ERROR(check_apart(api_key_, "--api-key or SIXHOP_API_KEY"));
  for (const File& other : files_) {
    if (&other == &file) continue;
    const std::string source = Quote(other.path.native());
    for (const Key& key : other.keys) SIXHOP_RETURN_IF_ERROR(check_apart(key.secret, source));
  }
  file.keys = *std::move(parsed);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<KeyFiles>> KeyFiles::Open(KeySources sources) {
  std::unique_ptr<KeyFiles> result(new KeyFiles(std::move(sources.api_key)));
  if (!sources.api_key_file.empty()) {
    std::error_code error;
    if (!std::filesystem::exists(sources.api_key_file, error)) {
      SIXHOP_RETURN_IF_ERROR(MakeKeyFile(sources.api_key_file));
    }
    result->files_.push_back({sources.api_key_file, ParseLoneKey});
  }
  if (!sources.keys_file.empty()) result->files_.push_back({sources.keys_file, ParseKeys});
  for (File& file : result->files_) {
    file.seen = ReadText(file.path);
    SIXHOP_RETURN_IF_ERROR(result->Load(file));
  }
  result->Publish();
  return result;
}

void KeyFiles::Publish() {
  std::vector<Key> keys;
  for (const File& file : files_) keys.insert(keys.end(), file.keys.begin(), file.keys.end());
  if (!api_key_.empty()) keys.push_back({api_key_});
  keyring_.Replace(keys);
  Log(LogLevel::kInfo, absl::StrCat("API keys in force: ", keys.size()));
}

void KeyFiles::Refresh() {
  for (File& file : files_) {
    if (absl::StatusOr<std::string> text = ReadText(file.path); text != file.seen) {
      file.seen = std::move(text);
      file.settled = false;
    } else if (!std::exchange(file.settled, true)) {
      if (const absl::Status status = Load(file); status.ok()) {
        Publish();
      } else {
        Log(LogLevel::kError, absl::StrCat(status.message(), "; its last good keys stay in force"));
      }
    }
  }
}

}  // namespace sixhop::server
