#include "storage/log_tail.h"

#include <bit>
#include <cstdint>
#include <fstream>
#include <string>

#include "core/model/bytes.h"

namespace sixhop::storage {
namespace {

// From RocksDB's log format. No record crosses a block. One has a checksum of 4 bytes and a length
// of 2, and then what the checksum covers: a byte for its type, and a body of that length.
constexpr size_t kBlockBytes = size_t{32} << 10;
constexpr uint32_t kCrc32cPolynomial = 0x82F63B78;
constexpr int kChecksumRotationBits = 15;
constexpr uint32_t kChecksumOffset = 0xA282EAD8;

// RocksDB's public headers give no checksum of each beginning of a text.
bool BeginsWithChecksum(std::string_view bytes, uint32_t checksum) {
  uint32_t crc = ~uint32_t{0};
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * kCrc32cPolynomial;
    if (std::rotr(~crc, kChecksumRotationBits) + kChecksumOffset == checksum) return true;
  }
  return false;
}

// Empty if the log ends with a whole block. RocksDB reports a log that cannot be read.
std::string ReadLastBlock(const std::filesystem::path& log) {
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  if (!file) return {};
  std::string block(static_cast<size_t>(file.tellg()) % kBlockBytes, '\0');
  file.seekg(-std::ssize(block), std::ios::end).read(block.data(), std::ssize(block));
  block.resize(file.gcount());
  return block;
}

}  // namespace

absl::Status CheckLogTail(const std::filesystem::path& log) {
  constexpr size_t kUncoveredBytes = sizeof(uint32_t) + sizeof(uint16_t);
  const std::string block = ReadLastBlock(log);
  for (std::string_view rest = block; rest.size() > kUncoveredBytes;) {
    ByteReader header(rest);
    const auto checksum = header.Read<uint32_t>();
    const size_t covered_bytes = 1 + header.Read<uint16_t>();
    rest.remove_prefix(kUncoveredBytes);
    if (covered_bytes > rest.size()) {
      if (!BeginsWithChecksum(rest, checksum)) break;
      return absl::DataLossError("stored data is damaged (a record has a wrong length in the log " +
                                 Quote(log.native()) + ")");
    }
    rest.remove_prefix(covered_bytes);
  }
  return absl::OkStatus();
}

}  // namespace sixhop::storage
