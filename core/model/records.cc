#include "core/model/records.h"

#include <algorithm>
#include <array>

#include "core/model/bytes.h"

namespace sixhop {
namespace {

// A metric's code is its place here plus one, so that reordering the enum changes nothing on disk.
constexpr std::array kMetrics = {Metric::kCosine, Metric::kL2, Metric::kDot};

}  // namespace

std::string EncodeConfig(const CollectionConfig& config) {
  std::string out;
  AppendText(out, config.name);
  AppendNumber<uint32_t>(out, config.dimension);
  AppendNumber<uint8_t>(out, std::ranges::find(kMetrics, config.metric) - kMetrics.begin() + 1);
  AppendNumber<uint32_t>(out, config.options.m);
  AppendNumber<uint32_t>(out, config.options.ef_construction);
  AppendNumber<uint64_t>(out, config.options.graph_threshold);
  AppendNumber<float>(out, config.options.target_recall);
  AppendNumber<uint8_t>(out, static_cast<uint8_t>(config.options.lsh));
  AppendNumber<uint8_t>(out, static_cast<uint8_t>(config.options.memory == Memory::kCompact));
  return out;
}

absl::StatusOr<CollectionConfig> DecodeConfig(std::string_view bytes) {
  ByteReader reader(bytes);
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

std::string EncodeState(const ShardState& state) {
  std::string out;
  for (const uint64_t field : {state.position, state.last_version, state.row_count, state.digest}) {
    AppendNumber(out, field);
  }
  return out;
}

absl::StatusOr<ShardState> DecodeState(std::string_view bytes) {
  ByteReader reader(bytes);
  ShardState state;
  for (uint64_t* field : {&state.position, &state.last_version, &state.row_count, &state.digest}) {
    *field = reader.Read<uint64_t>();
  }
  return reader.Finish("shard state", state);
}

}  // namespace sixhop
