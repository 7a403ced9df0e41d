#include "tests/storage/store_fixture.h"

#include <cstring>
#include <fstream>
#include <random>

namespace sixhop::test {
namespace {

namespace fs = std::filesystem;

std::string RandomBytes(size_t count, std::mt19937_64& random) {
  std::string bytes(count + sizeof(uint64_t), 0);
  for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
    const uint64_t word = random() & 0xbfbfbfbfbfbfbfbf;  // As floats, never NaN.
    std::memcpy(&bytes[i], &word, sizeof word);
  }
  bytes.resize(count);
  return bytes;
}

}  // namespace

StoredRows RowsOf(const ShardSnapshot& snapshot) {
  StoredRows rows;
  EXPECT_EQ(snapshot.ScanRows([&](auto id, uint64_t version, auto vector) {
    EXPECT_TRUE(rows.empty() || rows.rbegin()->first < id);
    rows[std::string(id)] = {version, {vector.begin(), vector.end()}};
    return kOk;
  }),
            kOk);
  EXPECT_EQ(snapshot.ScanPayloads({},
                                  [&](auto id, auto payload) {
                                    EXPECT_FALSE(payload.empty());
                                    rows[std::string(id)].payload = payload;
                                    return kOk;
                                  }),
            kOk);
  StoredRows joined;
  EXPECT_EQ(snapshot.ScanPoints([&](const StoredPoint& point) {
    joined[std::string(point.id)] = {
        point.version, {point.vector.begin(), point.vector.end()}, std::string(point.payload)};
    return kOk;
  }),
            kOk);
  EXPECT_TRUE(joined == rows);
  return rows;
}

StoredRows RandomRows(size_t count, size_t dimension, uint64_t version, size_t payload_bytes) {
  std::mt19937_64 random(version);
  StoredRows rows;
  for (size_t i = 0; i < count; ++i) {
    StoredRow& row = rows[std::to_string(i)];
    row = {version, std::vector<float>(dimension), RandomBytes(payload_bytes, random)};
    const std::string bytes = RandomBytes(dimension * sizeof(float), random);
    bytes.copy(reinterpret_cast<char*>(row.vector.data()), bytes.size());
  }
  return rows;
}

Chunks RandomChunks(size_t count, size_t bytes, uint64_t seed) {
  std::mt19937_64 random(seed);
  Chunks chunks(count);
  for (std::string& chunk : chunks) chunk = RandomBytes(bytes, random);
  return chunks;
}

void FlipByte(const fs::path& file, uint64_t offset) {
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = stream.seekg(offset).get();
  stream.seekp(offset).put(static_cast<char>(~byte));
  ASSERT_TRUE(stream.good());
}

absl::Status StoreFixture::TryOpen() {
  store_.reset();
  failed_merges_ = 0;
  const auto note = [this](std::string_view warning) {
    if (warning.starts_with("a merge met damaged data")) ++failed_merges_;
  };
  SIXHOP_ASSIGN_OR_RETURN(store_, OpenRocksStore(folder_, {disk_.FileSystem(), note}));
  return kOk;
}

void StoreFixture::LosePower() {
  disk_.fault = FaultyDisk::Fault::kPowerOff;
  store_.reset();
  disk_.DiscardUnsynced();
  disk_.Heal();
}

absl::Status StoreFixture::Put(ShardId shard, const StoredRows& rows, const ShardState& state) {
  Change change{.state = state};
  for (const auto& [id, row] : rows) {
    change.rows.push_back({RowChange::Kind::kPut, id, row.version, row.vector, row.payload, true});
  }
  return store_->Commit(shard, change);
}

absl::Status StoreFixture::Erase(ShardId shard, const StoredRows& rows) {
  Change change;
  for (const auto& [id, row] : rows) {
    change.rows.push_back({.kind = RowChange::Kind::kDelete, .id = id, .had_payload = true});
  }
  return store_->Commit(shard, change);
}

absl::Status StoreFixture::WriteChunks(ShardId shard, const Chunks& chunks, Cache cache) {
  size_t next = 0;
  return store_->WriteCache(shard, cache,
                            [&] { return next < chunks.size() ? chunks[next++] : ""; });
}

absl::StatusOr<Chunks> StoreFixture::ReadChunks(ShardId shard, Cache cache) {
  Chunks chunks;
  SIXHOP_RETURN_IF_ERROR(store_->ReadCache(shard, cache, [&](std::string_view chunk) {
    chunks.emplace_back(chunk);
    return kOk;
  }));
  return chunks;
}

uint64_t StoreFixture::DiskBytes() const {
  uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    std::error_code error;
    const uint64_t bytes = entry.file_size(error);
    if (!error && entry.path().filename() != "reserve") total += bytes;
  }
  // A deleted file takes its space for as long as it is open.
  for (const fs::directory_entry& open : fs::directory_iterator("/proc/self/fd")) {
    std::error_code error;
    const std::string target = fs::read_symlink(open, error);
    if (!target.starts_with(folder_.string()) || !target.ends_with("(deleted)")) continue;
    const uint64_t bytes = open.file_size(error);
    if (!error) total += bytes;
  }
  return total;
}

fs::path StoreFixture::LargestFile(const std::string& extension) const {
  fs::path largest;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "rocksdb")) {
    const fs::path& file = entry.path();
    if (file.extension() != extension) continue;
    if (largest.empty() || file_size(file) > file_size(largest)) largest = file;
  }
  return largest;
}

}  // namespace sixhop::test
