#include "storage/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "storage/codec.h"

namespace sixhop::storage {
namespace {

namespace fs = std::filesystem;

// The lock file comes first and the format file last, so a folder that a crash left half made is
// still known as ours.
constexpr char kLockFile[] = "sixhop.lock";
constexpr const char* kFormatFile = DataFolder::kFormatFile;
constexpr std::string_view kFormatPrefix = "sixhop ";

absl::Status LastError(const fs::path& path) {
  return FileError(path, {errno, std::generic_category()});
}

absl::Status Refuse(const fs::path& root, const std::string& why) {
  return absl::FailedPreconditionError(
      absl::StrCat("data folder ", Quote(root.native()), " ", why));
}

// Syncs a file or a folder.
absl::Status Sync(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastError(path);
  absl::Status status = fsync(file) == 0 ? absl::OkStatus() : LastError(path);
  close(file);
  return status;
}

absl::Status CheckFormat(const fs::path& root) {
  std::ifstream file(root / kFormatFile);
  if (!file) return LastError(root / kFormatFile);
  std::string line;
  std::getline(file, line);
  uint32_t version = 0;
  if (!line.starts_with(kFormatPrefix) ||
      !absl::SimpleAtoi(line.substr(kFormatPrefix.size()), &version)) {
    return Refuse(root, "has a FORMAT file that Sixhop did not write; choose another folder");
  }
  if (version == codec::kFormatVersion) return absl::OkStatus();
  return Refuse(root, absl::StrCat("has format ", version, ", but this server reads format ",
                                   codec::kFormatVersion, "; run the newer server that wrote it"));
}

absl::Status CheckOurs(const fs::path& root) {
  if (fs::exists(root / kFormatFile)) return CheckFormat(root);
  if (fs::exists(root / kLockFile)) return absl::OkStatus();
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    const std::string name = entry.path().filename();
    // A fresh volume or checkout has these.
    if (name == "lost+found" || name.starts_with('.')) continue;
    return Refuse(
        root, absl::StrCat("holds other files, such as ", Quote(name), "; choose an empty folder"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FileError(const fs::path& path, const std::error_code& error) {
  const bool full = error == std::errc::no_space_on_device || error.value() == EDQUOT;
  return {full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kUnavailable,
          absl::StrCat(Quote(path.native()), ": ", error.message())};
}

absl::StatusOr<std::unique_ptr<DataFolder>> DataFolder::Claim(const fs::path& root) try {
  if (fs::create_directories(root)) {
    fs::permissions(root, fs::perms::owner_all);
    SIXHOP_RETURN_IF_ERROR(Sync(root / ".."));
  }
  SIXHOP_RETURN_IF_ERROR(CheckOurs(root));

  const int lock = open((root / kLockFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (lock < 0) return LastError(root / kLockFile);
  std::unique_ptr<DataFolder> folder(new DataFolder(root, lock));
  if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return LastError(root / kLockFile);
    return Refuse(root, "is in use by another server; stop that one, or choose another folder");
  }

  folder->is_new_ = !fs::exists(root / kFormatFile);
  // The folder itself stays, since a full disk might not give its block back.
  fs::create_directory(folder->incoming());
  for (const auto& entry : fs::directory_iterator(folder->incoming())) fs::remove_all(entry);
  fs::create_directory(folder->database());
  return folder;
} catch (const fs::filesystem_error& error) {
  return Annotate(FileError(root, error.code()), "cannot use the data folder");
}

DataFolder::~DataFolder() { close(lock_); }

absl::Status DataFolder::MarkCreated() {
  const fs::path draft = incoming() / kFormatFile;
  std::ofstream file(draft);
  file << kFormatPrefix << codec::kFormatVersion << '\n' << std::flush;
  if (!file) return LastError(draft);
  SIXHOP_RETURN_IF_ERROR(Sync(draft));
  if (rename(draft.c_str(), (root_ / kFormatFile).c_str()) != 0) return LastError(draft);
  is_new_ = false;
  return Sync(root_);
}

}  // namespace sixhop::storage
