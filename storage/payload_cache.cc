#include "storage/payload_cache.h"

namespace sixhop::storage {
namespace {

// Its slot in a table that is half empty, and the allocator's headers.
constexpr size_t kOverheadBytesPerEntry = 160;
// For a longer one, the copy costs more than the look-up.
constexpr size_t kMaxCachedPayloadBytes = size_t{16} << 10;

absl::string_view Key(std::string_view key) { return {key.data(), key.size()}; }

}  // namespace

bool PayloadCache::Find(std::string_view key, std::string& payload) {
  Stripe& stripe = StripeOf(key);
  const std::lock_guard lock(stripe.mutex);
  if (const auto young = stripe.young.find(Key(key)); young != stripe.young.end()) {
    payload = young->second;
    return true;
  }
  auto old = stripe.old.extract(Key(key));
  if (old.empty()) return false;
  payload = std::move(old.mapped());
  Admit(stripe, key, payload);
  return true;
}

void PayloadCache::Insert(std::string_view key, std::string_view payload,
                          absl::FunctionRef<bool()> still_current) {
  if (payload.size() > kMaxCachedPayloadBytes) return;
  Stripe& stripe = StripeOf(key);
  const std::lock_guard lock(stripe.mutex);
  if (still_current()) Admit(stripe, key, payload);
}

void PayloadCache::Erase(std::string_view key) {
  Stripe& stripe = StripeOf(key);
  const std::lock_guard lock(stripe.mutex);
  stripe.young.erase(Key(key));
  stripe.old.erase(Key(key));
}

void PayloadCache::ErasePrefix(std::string_view prefix) {
  const auto has_prefix = [&](const auto& entry) { return entry.first.starts_with(prefix); };
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.mutex);
    for (Entries* entries : {&stripe.young, &stripe.old}) {
      absl::erase_if(*entries, has_prefix);
      if (entries->empty()) *entries = Entries();  // Frees the table.
    }
  }
}

size_t PayloadCache::bytes() {
  size_t total = 0;
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.mutex);
    if (!stripe.young.empty()) total += stripe.young_bytes;
    if (!stripe.old.empty()) total += stripe.old_bytes;
  }
  return total;
}

PayloadCache::Stripe& PayloadCache::StripeOf(std::string_view key) {
  // Not the tables' own hash, of which a stripe would see only a part.
  return stripes_[std::hash<std::string_view>()(key) % kStripes];
}

void PayloadCache::Admit(Stripe& stripe, std::string_view key, std::string_view payload) const {
  const size_t bytes = kOverheadBytesPerEntry + key.size() + payload.size();
  if (stripe.young_bytes + bytes > max_generation_bytes_) {
    stripe.old = std::exchange(stripe.young, {});
    stripe.old_bytes = std::exchange(stripe.young_bytes, 0);
  }
  if (stripe.young.try_emplace(Key(key), payload).second) stripe.young_bytes += bytes;
}

}  // namespace sixhop::storage
