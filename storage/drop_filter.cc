#include "storage/drop_filter.h"

#include "storage/codec.h"

namespace sixhop::storage {
namespace {

class SkipShards final : public rocksdb::CompactionFilter {
 public:
  explicit SkipShards(std::set<ShardId> shards) : shards_(std::move(shards)) {}

  const char* Name() const override { return "SkipShards"; }

  Decision FilterV2(int /*level*/, const rocksdb::Slice& key, ValueType /*type*/,
                    const rocksdb::Slice& /*value*/, std::string* /*new_value*/,
                    std::string* skip_until) const override {
    const std::string_view prefix = key.ToStringView().substr(0, sizeof(ShardId));
    const absl::StatusOr<ShardId> shard = codec::DecodeShard(prefix);
    if (!shard.ok() || !shards_.contains(*shard)) return Decision::kKeep;
    *skip_until = codec::PrefixEnd(prefix);
    return Decision::kRemoveAndSkipUntil;
  }

 private:
  const std::set<ShardId> shards_;
};

}  // namespace

void DropFilter::Set(std::span<const ShardId> dropped) {
  const std::lock_guard lock(mutex_);
  dropped_ = {dropped.begin(), dropped.end()};
}

std::unique_ptr<rocksdb::CompactionFilter> DropFilter::CreateCompactionFilter(
    const rocksdb::CompactionFilter::Context& /*context*/) {
  const std::lock_guard lock(mutex_);
  return dropped_.empty() ? nullptr : std::make_unique<SkipShards>(dropped_);
}

}  // namespace sixhop::storage
