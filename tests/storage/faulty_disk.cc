#include "tests/storage/faulty_disk.h"

#include <rocksdb/file_system.h>

namespace sixhop::test {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class FaultyDisk::File : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, FaultyDisk& disk, std::string path)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {
    disk_.NoteSynced(path_, 0);
  }

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    if (disk_.fault != Fault::kFull) return target()->Append(data, options, debug);
    target()->Append({data.data(), data.size() / 2}, options, debug).PermitUncheckedError();
    return IOStatus::NoSpace(path_);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    if (path_.ends_with(".log")) {
      ++disk_.log_syncs;
      disk_.log_sync_gate.Pass();
    }
    if (disk_.fault == Fault::kSyncFails) return IOStatus::IOError(path_);
    disk_.NoteSynced(path_, target()->GetFileSize(options, debug));
    return target()->Sync(options, debug);
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  FaultyDisk& disk_;
  const std::string path_;
};

class FaultyDisk::Files : public rocksdb::FileSystemWrapper {
 public:
  explicit Files(FaultyDisk& disk) : FileSystemWrapper(Default()), disk_(disk) {}

  const char* Name() const override { return "FaultyDisk"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), disk_, path);
    return status;
  }

  IOStatus GetFreeSpace(const std::string& path, const IOOptions& options, uint64_t* bytes,
                        IODebugContext* debug) override {
    IOStatus status = target()->GetFreeSpace(path, options, bytes, debug);
    if (disk_.fault == Fault::kFull) *bytes = 0;
    return status;
  }

 private:
  FaultyDisk& disk_;
};

std::shared_ptr<rocksdb::FileSystem> FaultyDisk::FileSystem() {
  return std::make_shared<Files>(*this);
}

void FaultyDisk::DiscardUnsynced(const std::filesystem::path& original,
                                 const std::filesystem::path& copy) {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, bytes] : synced_bytes_) {
    const std::filesystem::path file = copy / std::filesystem::relative(path, original);
    if (exists(file) && file_size(file) > bytes) resize_file(file, bytes);
  }
}

void FaultyDisk::NoteSynced(const std::string& path, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  synced_bytes_[path] = bytes;
}

}  // namespace sixhop::test
