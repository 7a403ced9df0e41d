#include "storage/kafka/clients.h"

namespace sixhop::kafka {
namespace {

constexpr std::chrono::seconds kSweepInterval{1};
// Bounds how often deleted topics cost new connections, and cursors their place.
constexpr std::chrono::seconds kMinClientLifetime{10};

// A broken consumer would end a new cursor as soon as it connects again. A broken producer may meet
// a Kafka that was rewound, hands its id out again, and takes the other's records for duplicates.
bool IsSpent(Role role, const Client& client) {
  return (role == Role::kConsumer || role == Role::kProducer) &&
         (client.broken() || client.retired() || rd_kafka_fatal_error(client.handle(), nullptr, 0));
}

}  // namespace

Clients::Clients(Settings settings, Trouble& trouble, Client::OnDelivery on_delivery)
    : settings_(std::move(settings)),
      trouble_(trouble),
      on_delivery_(std::move(on_delivery)),
      sweeper_([this](const std::stop_token& stop) { Sweep(stop); }) {}

absl::StatusOr<std::shared_ptr<Client>> Clients::Get(Role role) {
  const std::lock_guard lock(mutex_);
  const Slot& slot = slots_[role];
  if (!slot.client || IsSpent(role, *slot.client)) SIXHOP_RETURN_IF_ERROR(Replace(role));
  return slot.client;
}

absl::StatusOr<std::shared_ptr<Client>> Clients::Connected(Role role, Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Client> watcher, Get(Role::kOffsets));
  if (!watcher->AwaitConnection(deadline)) return trouble_.Unavailable("Kafka cannot be reached");
  return role == Role::kOffsets ? watcher : Get(role);
}

absl::Status Clients::Replace(Role role) {
  Settings settings = settings_;
  settings.merge(DefaultSettings(role));
  Slot& slot = slots_[role];
  slot.opened_at = Clock::now();
  absl::StatusOr<std::shared_ptr<Client>> fresh =
      Client::Open(role, settings, trouble_, on_delivery_);
  if (!fresh.ok()) {
    // The settings have worked before, so no caller is to blame: a key file may have gone.
    return slot.client ? absl::UnavailableError(fresh.status().message()) : fresh.status();
  }
  if (slot.client) {
    slot.client->Retire();
    replaced_.push_back(slot.client);
  }
  slot.client = *std::move(fresh);
  return absl::OkStatus();
}

void Clients::Sweep(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    std::vector<std::shared_ptr<Client>> unused;  // Closed after the lock is released.
    std::unique_lock lock(mutex_);
    if (stopped.wait_for(lock, stop, kSweepInterval, [&] { return stop.stop_requested(); })) return;
    for (const auto& [role, slot] : slots_) {
      if (slot.client && slot.client->HoldsMissingTopics() &&
          Clock::now() - slot.opened_at > kMinClientLifetime) {
        Replace(role).IgnoreError();  // The old client still works.
      }
    }
    for (std::shared_ptr<Client>& client : replaced_) {
      if (client.use_count() == 1) unused.push_back(std::move(client));
    }
    std::erase(replaced_, nullptr);
  }
}

}  // namespace sixhop::kafka
