#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "storage/kafka/client.h"

namespace sixhop::kafka {

// Keeps one usable client for each role, and replaces those that are spent. Thread-safe.
class Clients {
 public:
  // `settings` override the defaults of every role.
  Clients(Settings settings, Trouble& trouble, Client::OnDelivery on_delivery);

  // It must not outlive this.
  absl::StatusOr<std::shared_ptr<Client>> Get(Role role);
  // The same, but UNAVAILABLE at once while every broker is known to be down.
  absl::StatusOr<std::shared_ptr<Client>> Connected(Role role, Clock::time_point deadline);

 private:
  struct Slot {
    std::shared_ptr<Client> client;
    Clock::time_point opened_at;
  };

  absl::Status Replace(Role role);  // Needs mutex_.
  void Sweep(const std::stop_token& stop);

  const Settings settings_;
  Trouble& trouble_;
  const Client::OnDelivery on_delivery_;

  std::mutex mutex_;
  std::map<Role, Slot> slots_;
  // Closing a client can take a second, so the sweeper does it, once no call uses it.
  std::vector<std::shared_ptr<Client>> replaced_;

  // Not a ThreadPool's, whose low priority librdkafka's threads would inherit.
  std::jthread sweeper_;
};

}  // namespace sixhop::kafka
