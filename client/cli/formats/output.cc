#include "client/cli/formats/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

// The C library would make a system call for about every point.
constexpr size_t kBufferBytes = size_t{256} << 10;

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> Output::Open(const std::string& path) {
  std::unique_ptr<Output> output(new Output(path));
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (path == "-" || path == "/dev/stdout") {
    output->file_ = stdout;
  } else if (exists && !S_ISREG(old.st_mode)) {
    output->file_ = std::fopen(path.c_str(), "we");
  } else {
    // A symbolic link stays one.
    const std::unique_ptr<char, void (*)(void*)> target(realpath(path.c_str(), nullptr), std::free);
    if (target != nullptr) output->path_ = target.get();
    // Not the process id, which repeats in containers: a killed run leaves its file behind.
    const std::string partial = Cat(output->path_, ".", std::random_device()(), ".partial");
    output->file_ = std::fopen(partial.c_str(), "wxe");
    RETURN_IF_ERROR(output->Check(output->file_ != nullptr));
    output->partial_path_ = partial;
    output->buffer_.resize(kBufferBytes);
    std::setvbuf(output->file_, output->buffer_.data(), _IOFBF, kBufferBytes);
    if (exists) RETURN_IF_ERROR(output->Check(fchmod(fileno(output->file_), old.st_mode) == 0));
  }
  RETURN_IF_ERROR(output->Check(output->file_ != nullptr));
  return output;
}

Output::~Output() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (is_regular()) unlink(partial_path_.c_str());
}

absl::Status Output::Write(std::string_view bytes) {
  return Check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_) == 1);
}

absl::Status Output::Rewind() { return Check(std::fseek(file_, 0, SEEK_SET) == 0); }

absl::Status Output::Sync() {
  return Check(std::fflush(file_) == 0 && (!is_regular() || fsync(fileno(file_)) == 0));
}

absl::Status Output::Publish() {
  if (!is_regular()) return absl::OkStatus();
  RETURN_IF_ERROR(Check(std::rename(partial_path_.c_str(), path_.c_str()) == 0));
  // The name lasts only once its folder is synced, which a folder that cannot be read rules out.
  const std::filesystem::path parent = std::filesystem::path(path_).remove_filename() / ".";
  const int folder = open(parent.c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return absl::OkStatus();
  absl::Status status = Check(fsync(folder) == 0 || errno == EINVAL);
  close(folder);
  return status;
}

absl::Status Output::Check(bool succeeded) const {
  if (succeeded) return absl::OkStatus();
  const int error = errno;
  return absl::ErrnoToStatus(
      error, Cat(path_ == "-" ? "standard output" : ShowPath(path_), ": cannot write it"));
}

}  // namespace sixhop::formats
