#include "storage/codec.h"

#include <algorithm>
#include <bit>

namespace sixhop::storage::codec {
namespace {

static_assert(std::endian::native == std::endian::little, "values are stored as they lie in RAM");

// A metric's code is its place here plus one, so that reordering the enum changes nothing on disk.
constexpr std::array kMetrics = {Metric::kCosine, Metric::kL2, Metric::kDot};

char CacheCode(Cache cache) {
  switch (cache) {
    case Cache::kGraph:
      return 'g';
    case Cache::kIndexedFields:
      return 'f';
    case Cache::kCalibration:
      return 'c';
  }
  FailInvariant("a known cache", __FILE__, __LINE__);
}

template <class Number>
void Append(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void AppendText(std::string& out, std::string_view text) {
  Append<uint32_t>(out, text.size());
  out += text;
}

// Keys hold numbers big-endian, so that they sort by value.
template <class Number>
std::string BigEndian(Number number) {
  std::string out;
  Append(out, number);
  std::ranges::reverse(out);
  return out;
}

// Takes fields from the front. Past the end it yields zeros, and Finish fails.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class Number>
  Number Read() {
    Number number{};
    std::ranges::copy(Take(sizeof number), reinterpret_cast<char*>(&number));
    return number;
  }
  bool ReadFlag() {
    const auto flag = Read<uint8_t>();
    Require(flag <= 1);
    return flag == 1;
  }
  std::string ReadText() { return std::string(Take(Read<uint32_t>())); }

  bool more() const { return valid_ && !rest_.empty(); }
  void Require(bool condition) { valid_ = valid_ && condition; }

  template <class Value>
  absl::StatusOr<Value> Finish(const char* what, Value value) const {
    if (valid_ && rest_.empty()) return value;
    return absl::DataLossError(std::string("a stored ") + what + " is malformed");
  }

  std::string_view Take(size_t size) {
    Require(size <= rest_.size());
    if (!valid_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace

std::string ShardPrefix(ShardId shard) { return BigEndian<uint64_t>(shard); }

std::string PrefixEnd(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  SIXHOP_CHECK(!end.empty());
  ++end.back();
  return end;
}

std::string CollectionKey(ShardId shard) {
  return std::string(kCollectionPrefix) + ShardPrefix(shard);
}

std::string DroppedKey(ShardId shard) { return std::string(kDroppedPrefix) + ShardPrefix(shard); }

std::string ManifestKey(ShardId shard, Cache cache) {
  return 'm' + ShardPrefix(shard) + CacheCode(cache);
}

std::string ReservedKey(ShardId shard) { return std::string(kReservedPrefix) + ShardPrefix(shard); }

std::string StateKey(ShardId shard) { return std::string(kStatePrefix) + ShardPrefix(shard); }

std::string BankPrefix(ShardId shard, Cache cache, Bank bank) {
  return ShardPrefix(shard) + CacheCode(cache) + static_cast<char>(bank);
}

std::string ChunkKey(ShardId shard, Cache cache, Bank bank, uint32_t index) {
  return BankPrefix(shard, cache, bank) + BigEndian(index);
}

std::string EncodeConfig(const CollectionConfig& config) {
  std::string out;
  AppendText(out, config.name);
  Append<uint32_t>(out, config.dimension);
  Append<uint8_t>(out, std::ranges::find(kMetrics, config.metric) - kMetrics.begin() + 1);
  Append<uint32_t>(out, config.options.m);
  Append<uint32_t>(out, config.options.ef_construction);
  Append<uint64_t>(out, config.options.graph_threshold);
  Append<float>(out, config.options.target_recall);
  Append<uint8_t>(out, static_cast<uint8_t>(config.options.lsh));
  Append<uint8_t>(out, static_cast<uint8_t>(config.options.memory == Memory::kCompact));
  return out;
}

absl::StatusOr<CollectionConfig> DecodeConfig(std::string_view bytes) {
  Reader reader(bytes);
  CollectionConfig config;
  config.name = reader.ReadText();
  config.dimension = reader.Read<uint32_t>();
  const size_t metric = size_t{reader.Read<uint8_t>()} - 1;
  reader.Require(metric < kMetrics.size());
  if (metric < kMetrics.size()) config.metric = kMetrics[metric];
  config.options.m = reader.Read<uint32_t>();
  config.options.ef_construction = reader.Read<uint32_t>();
  config.options.graph_threshold = reader.Read<uint64_t>();
  config.options.target_recall = reader.Read<float>();
  config.options.lsh = reader.ReadFlag();
  config.options.memory = reader.ReadFlag() ? Memory::kCompact : Memory::kResident;
  return reader.Finish("collection", std::move(config));
}

std::string EncodeAliases(const Aliases& aliases) {
  std::string out;
  for (const auto& [alias, shard] : aliases) {
    AppendText(out, alias);
    Append<uint64_t>(out, shard);
  }
  return out;
}

absl::StatusOr<Aliases> DecodeAliases(std::string_view bytes) {
  Reader reader(bytes);
  Aliases aliases;
  while (reader.more()) {
    std::string alias = reader.ReadText();
    aliases.emplace(std::move(alias), reader.Read<uint64_t>());
  }
  return reader.Finish("list of aliases", std::move(aliases));
}

std::string EncodeState(const ShardState& state) {
  std::string out;
  for (const uint64_t field : {state.position, state.last_version, state.row_count, state.digest}) {
    Append(out, field);
  }
  return out;
}

absl::StatusOr<ShardState> DecodeState(std::string_view bytes) {
  Reader reader(bytes);
  ShardState state;
  for (uint64_t* field : {&state.position, &state.last_version, &state.row_count, &state.digest}) {
    *field = reader.Read<uint64_t>();
  }
  return reader.Finish("shard state", state);
}

std::string EncodeManifest(const CacheManifest& manifest) {
  std::string out;
  Append(out, manifest.bank);
  Append<uint32_t>(out, manifest.chunk_count);
  for (const std::string& chunk : manifest.inline_chunks) AppendText(out, chunk);
  return out;
}

absl::StatusOr<CacheManifest> DecodeManifest(std::string_view bytes) {
  Reader reader(bytes);
  CacheManifest manifest;
  manifest.bank = reader.Read<Bank>();
  manifest.chunk_count = reader.Read<uint32_t>();
  while (reader.more()) manifest.inline_chunks.push_back(reader.ReadText());
  reader.Require(manifest.bank <= Bank::kSecond);
  reader.Require(manifest.inline_chunks.size() ==
                 (manifest.bank == Bank::kInline ? manifest.chunk_count : 0));
  return reader.Finish("cache manifest", std::move(manifest));
}

std::array<char, 8> EncodeRowHeader(uint64_t version) {
  return std::bit_cast<std::array<char, 8>>(version);
}

absl::StatusOr<uint64_t> DecodeRow(std::string_view bytes, std::vector<float>& vector) {
  Reader reader(bytes);
  const auto version = reader.Read<uint64_t>();
  // A copy, because RocksDB does not align values.
  vector.resize((bytes.size() - std::min(bytes.size(), sizeof version)) / sizeof(float));
  std::ranges::copy(reader.Take(vector.size() * sizeof(float)),
                    reinterpret_cast<char*>(vector.data()));
  return reader.Finish("row", version);
}

absl::StatusOr<ShardId> DecodeShard(std::string_view shard_prefix) {
  const std::string little_endian(shard_prefix.rbegin(), shard_prefix.rend());
  Reader reader(little_endian);
  const auto shard = reader.Read<ShardId>();
  return reader.Finish("shard number", shard);
}

}  // namespace sixhop::storage::codec
