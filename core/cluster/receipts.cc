#include "core/cluster/receipts.h"

#include <algorithm>

#include "core/model/bytes.h"

namespace sixhop::cluster {
namespace {

// More than the writes that wait for one shard at a time.
constexpr size_t kRecentReceipts = 1'024;

}  // namespace

StoredReceipt Encode(const Receipt& receipt) {
  std::string out;
  for (const uint64_t field : {receipt.mark.position, receipt.mark.last_hash, receipt.request.first,
                               receipt.request.second}) {
    AppendNumber(out, field);
  }
  AppendNumber(out, static_cast<uint8_t>(receipt.outcome.status().code()));
  if (receipt.outcome.ok()) {
    for (const uint64_t count : *receipt.outcome) AppendNumber(out, count);
  } else {
    AppendText(out, std::string(receipt.outcome.status().message()));
  }
  return {static_cast<uint32_t>(receipt.offset() % kRememberedRecords), std::move(out)};
}

absl::StatusOr<Receipt> DecodeReceipt(std::string_view bytes) {
  ByteReader reader(bytes);
  Receipt receipt = {{reader.Read<uint64_t>(), reader.Read<uint64_t>()},
                     {reader.Read<uint64_t>(), reader.Read<uint64_t>()},
                     std::vector<uint64_t>()};
  reader.Require(receipt.mark.position > 0);
  if (const auto code = absl::StatusCode{reader.Read<uint8_t>()}; code != absl::StatusCode::kOk) {
    receipt.outcome = absl::Status(code, std::string(reader.ReadText()));
  }
  while (receipt.outcome.ok() && reader.more()) receipt.outcome->push_back(reader.Read<uint64_t>());
  return reader.Finish("receipt", std::move(receipt));
}

absl::StatusOr<Receipt> ReadReceipt(const ShardSnapshot& stored, uint64_t offset) {
  std::optional<Receipt> found;
  SIXHOP_RETURN_IF_ERROR(stored.ScanReceipts([&](uint32_t place, std::string_view bytes) {
    if (place == offset % kRememberedRecords) {
      SIXHOP_ASSIGN_OR_RETURN(found, DecodeReceipt(bytes));
    }
    return absl::OkStatus();
  }));
  if (found && found->offset() == offset) return *std::move(found);
  return absl::OutOfRangeError("the replica no longer knows what became of the write");
}

absl::StatusOr<Receipts> Receipts::Load(const ShardSnapshot& stored) {
  Receipts receipts;
  std::vector<std::pair<uint64_t, RequestHash>> found;
  SIXHOP_RETURN_IF_ERROR(stored.ScanReceipts([&](uint32_t /*place*/, std::string_view bytes) {
    SIXHOP_ASSIGN_OR_RETURN(const Receipt receipt, DecodeReceipt(bytes));
    found.emplace_back(receipt.offset(), receipt.request);
    if (receipt.mark.position > receipts.mark_.position) receipts.mark_ = receipt.mark;
    return absl::OkStatus();
  }));
  std::ranges::sort(found);
  const uint64_t count = std::min(receipts.mark_.position, kRememberedRecords);
  if (found.size() != count || (count > 0 && found[0].first + count != receipts.mark_.position)) {
    return absl::DataLossError("stored receipts are missing");
  }
  for (const auto& [offset, request] : found) {
    receipts.requests_.push_back(request);
    receipts.offsets_[request] = offset;
  }
  return receipts;
}

std::optional<uint64_t> Receipts::FindEarlier(RequestHash request, uint64_t offset) const {
  const auto found = offsets_.find(request);
  // By distance, because which receipts are still here depends on how records were grouped.
  if (found == offsets_.end() || offset - found->second > kRememberedRecords) return std::nullopt;
  return found->second;
}

const Receipt* Receipts::FindRecent(uint64_t offset) const {
  const uint64_t first = mark_.position - recent_.size();
  return offset >= first && offset < mark_.position ? &recent_[offset - first] : nullptr;
}

void Receipts::Add(Receipt receipt) {
  SIXHOP_CHECK(receipt.offset() == mark_.position);
  if (requests_.size() == kRememberedRecords) {
    const auto oldest = offsets_.find(requests_.front());
    if (oldest->second + kRememberedRecords == receipt.offset()) offsets_.erase(oldest);
    requests_.pop_front();
  }
  mark_ = receipt.mark;
  requests_.push_back(receipt.request);
  offsets_[receipt.request] = receipt.offset();
  if (recent_.size() == kRecentReceipts) recent_.pop_front();
  recent_.push_back(std::move(receipt));
}

}  // namespace sixhop::cluster
