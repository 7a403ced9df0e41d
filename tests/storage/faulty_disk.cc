#include "tests/storage/faulty_disk.h"

#include <rocksdb/file_system.h>

#include <fstream>
#include <iterator>
#include <limits>

namespace sixhop::test {
namespace {

namespace fs = std::filesystem;
using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Fault = FaultyDisk::Fault;

IOStatus StatusOf(Fault fault) {
  if (fault == Fault::kNone || fault == Fault::kPowerOff) return IOStatus::OK();
  return fault == Fault::kFull ? IOStatus::NoSpace("injected") : IOStatus::IOError("injected");
}

uint64_t BytesUnder(const fs::path& folder) {
  uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    std::error_code error;
    const uint64_t bytes = entry.file_size(error);
    if (!error) total += bytes;
  }
  return total;
}

using ReadCheck = std::function<IOStatus()>;

class SequentialFile : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  SequentialFile(std::unique_ptr<FSSequentialFile> file, ReadCheck check)
      : FSSequentialFileOwnerWrapper(std::move(file)), check_(std::move(check)) {}

  IOStatus Read(size_t count, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) override {
    *result = {};
    const IOStatus status = check_();
    return status.ok() ? target()->Read(count, options, result, scratch, debug) : status;
  }

 private:
  ReadCheck check_;
};

class RandomAccessFile : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  RandomAccessFile(std::unique_ptr<FSRandomAccessFile> file, ReadCheck check)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), check_(std::move(check)) {}

  IOStatus Read(uint64_t offset, size_t count, const IOOptions& options, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    *result = {};
    const IOStatus status = check_();
    return status.ok() ? target()->Read(offset, count, options, result, scratch, debug) : status;
  }

 private:
  ReadCheck check_;
};

}  // namespace

class FaultyDisk::File : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, FaultyDisk& disk, std::string path)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {
    disk_.NoteSynced(path_, 0);
  }

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    Fault fault = disk_.Meet(Call::kAllocate);
    if (fault == Fault::kNone && data.size() > disk_.FreeBytes()) fault = Fault::kFull;
    if (fault == Fault::kPowerOff) disk_.NoteEnd(path_, target()->GetFileSize(options, debug));
    if (StatusOf(fault).ok()) return target()->Append(data, options, debug);
    target()->Append({data.data(), data.size() / 2}, options, debug).PermitUncheckedError();
    return StatusOf(fault);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    if (path_.ends_with(".log")) {
      if (disk_.skip_log_syncs) return IOStatus::OK();
      ++disk_.log_syncs;
      disk_.log_sync_gate.Pass();
    }
    if (path_.ends_with(".sst")) disk_.table_sync_gate.Pass();
    const Fault fault = disk_.Meet(Call::kSync);
    if (fault == Fault::kNone) disk_.NoteSynced(path_, target()->GetFileSize(options, debug));
    return StatusOf(fault);
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  FaultyDisk& disk_;
  const std::string path_;
};

class FaultyDisk::Folder : public rocksdb::FSDirectory {
 public:
  Folder(FaultyDisk& disk, fs::path path) : disk_(disk), path_(std::move(path)) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    if (const Fault fault = disk_.Meet(Call::kSync); fault != Fault::kNone) return StatusOf(fault);
    const std::lock_guard lock(disk_.mutex_);
    std::erase_if(disk_.unsynced_names_,
                  [&](const auto& name) { return fs::path(name.first).parent_path() == path_; });
    return IOStatus::OK();
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  FaultyDisk& disk_;
  const fs::path path_;
};

class FaultyDisk::Files : public rocksdb::FileSystemWrapper {
 public:
  explicit Files(FaultyDisk& disk) : FileSystemWrapper(Default()), disk_(disk) {}

  const char* Name() const override { return "FaultyDisk"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = StatusOf(disk_.Meet(Call::kAllocate));
    if (!status.ok()) return status;
    disk_.NoteName(path);
    status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), disk_, path);
    return status;
  }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             IODebugContext* debug) override {
    IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<SequentialFile>(std::move(*file), CheckOfReads());
    return status;
  }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    // RocksDB 7.8 reads back the ends of a table that it moves in without a look at the status, and
    // may then fail an assertion. docs/durability.md states that limit.
    if (!status.ok() || fs::path(path).parent_path().filename() == "incoming") return status;
    *file = std::make_unique<RandomAccessFile>(std::move(*file), CheckOfReads());
    return status;
  }

  IOStatus NewDirectory(const std::string& path, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* folder,
                        IODebugContext* /*debug*/) override {
    *folder = std::make_unique<Folder>(disk_, path);
    return IOStatus::OK();
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    const IOStatus status = NameAgain(from, to);
    return status.ok() ? target()->RenameFile(from, to, options, debug) : status;
  }

  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    const IOStatus status = NameAgain(from, to);
    return status.ok() ? target()->LinkFile(from, to, options, debug) : status;
  }

  // A deletion lasts at once, which is the worse case.
  IOStatus DeleteFile(const std::string& path, const IOOptions& options,
                      IODebugContext* debug) override {
    const Fault fault = disk_.Meet(Call::kRename);
    return fault == Fault::kNone ? target()->DeleteFile(path, options, debug) : StatusOf(fault);
  }

  IOStatus GetFreeSpace(const std::string& path, const IOOptions& options, uint64_t* bytes,
                        IODebugContext* debug) override {
    IOStatus status = target()->GetFreeSpace(path, options, bytes, debug);
    *bytes = disk_.fault == Fault::kFull ? 0 : std::min(*bytes, disk_.FreeBytes());
    return status;
  }

 private:
  ReadCheck CheckOfReads() {
    return [&disk = disk_] { return StatusOf(disk.Meet(Call::kRead)); };
  }

  IOStatus NameAgain(const std::string& from, const std::string& to) {
    IOStatus status = StatusOf(disk_.Meet(Call::kRename));
    if (!status.ok()) return status;
    disk_.NoteName(to);
    const std::lock_guard lock(disk_.mutex_);
    auto& synced = disk_.synced_bytes_;
    if (synced.contains(from)) synced[to] = synced[from];
    return status;
  }

  FaultyDisk& disk_;
};

std::shared_ptr<rocksdb::FileSystem> FaultyDisk::FileSystem() {
  return std::make_shared<Files>(*this);
}

void FaultyDisk::FaultAfter(int calls, Fault later) {
  const std::lock_guard lock(mutex_);
  later_ = later;
  calls_left_ = calls;
}

bool FaultyDisk::Heal() {
  const std::lock_guard lock(mutex_);
  fault = later_ = Fault::kNone;
  return std::exchange(reached_, false);
}

void FaultyDisk::LeaveFree(const fs::path& folder, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  limited_ = folder;
  capacity_bytes_ = BytesUnder(folder) + bytes;
}

void FaultyDisk::DiscardUnsynced(double kept_share) {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, synced] : std::exchange(synced_bytes_, {})) {
    if (!fs::exists(path) || fs::file_size(path) <= synced) continue;
    const uint64_t written = ends_.contains(path) ? ends_[path] : fs::file_size(path);
    fs::resize_file(path, synced + kept_share * (written - synced));
  }
  ends_.clear();
  for (const auto& [path, before] : std::exchange(unsynced_names_, {})) {
    fs::remove(path);
    if (before) std::ofstream(path) << *before;
  }
}

Fault FaultyDisk::Meet(Call call) {
  const auto fails = [&](Fault some) {
    return some == Fault::kIoError || (some == Fault::kPowerOff && call != Call::kRead) ||
           (some == Fault::kFull && (call == Call::kAllocate || call == Call::kSync)) ||
           (some == Fault::kSyncFails && call == Call::kSync);
  };
  const std::lock_guard lock(mutex_);
  if (fails(later_) && calls_left_-- == 0) {
    fault = std::exchange(later_, Fault::kNone);
    reached_ = true;
  }
  const Fault now = fault;
  if (now == Fault::kIoError) fault = Fault::kNone;
  return fails(now) ? now : Fault::kNone;
}

uint64_t FaultyDisk::FreeBytes() {
  const std::lock_guard lock(mutex_);
  if (limited_.empty()) return std::numeric_limits<uint64_t>::max();
  return capacity_bytes_ - std::min(capacity_bytes_, BytesUnder(limited_));
}

void FaultyDisk::NoteName(const std::string& path) {
  std::optional<std::string> before;
  if (std::ifstream file(path); file)
    before.emplace(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  const std::lock_guard lock(mutex_);
  unsynced_names_.try_emplace(path, std::move(before));
}

void FaultyDisk::NoteEnd(const std::string& path, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  ends_.try_emplace(path, bytes);
}

void FaultyDisk::NoteSynced(const std::string& path, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  synced_bytes_[path] = bytes;
}

}  // namespace sixhop::test
