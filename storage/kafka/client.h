#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "core/base/status.h"
#include "core/base/thread_pool.h"
#include "storage/kafka/handles.h"
#include "storage/kafka/settings.h"
#include "storage/kafka/trouble.h"

namespace sixhop::kafka {

// What is left until `deadline`, as librdkafka takes it. Never negative, which would mean forever.
int MillisecondsUntil(Clock::time_point deadline);

struct TopicShape {
  size_t brokers = 0;     // That are up.
  size_t partitions = 0;  // 0 if the broker that answered knows no such topic.
  size_t replicas = 0;    // Of the partition that has the fewest.
};

// One instance of librdkafka, and what it has been through. Thread-safe.
class Client {
 public:
  using OnDelivery = std::function<void(const rd_kafka_message_t&)>;

  // `on_delivery` is called on a thread of the client's.
  static absl::StatusOr<std::shared_ptr<Client>> Open(Role role, const Settings& settings,
                                                      Trouble& trouble, OnDelivery on_delivery);

  rd_kafka_t* handle() const { return handle_.get(); }
  Owned<rd_kafka_topic_t> Topic(const std::string& topic) const;

  // Asks a broker, and so also brings the client's idea of the topic's leaders up to date.
  absl::StatusOr<TopicShape> Describe(const std::string& topic, Clock::time_point deadline);
  // Whether the last news of the topic is that it exists, or that it does not.
  bool Knows(const std::string& topic) const;
  bool Misses(const std::string& topic) const;
  void NoteMissing(const std::string& topic);

  // Waits until a broker is connected. False as soon as the last attempt at each has failed.
  bool AwaitConnection(Clock::time_point deadline) const;

  // Whether a connection that worked has ended.
  bool broken() const { return broken_; }
  // Whether Retire was called, or a connection was made after one had broken. This turns true
  // before anything is read from that connection.
  bool retired() const { return retired_; }
  void Retire() { retired_ = true; }
  // librdkafka never forgets a topic, and asks for a missing one every second. Only a new client
  // is rid of it.
  bool HoldsMissingTopics() const;

 private:
  enum class Link { kTrying, kUp, kFailed };

  Client(Trouble& trouble, OnDelivery on_delivery)
      : trouble_(trouble), on_delivery_(std::move(on_delivery)) {}

  ~Client();
  static void Close(Client* client);

  void SetCallbacks(rd_kafka_conf_t* conf);
  void OnLog(int level, std::string_view facility, std::string_view message);
  void OnBrokerState(const std::string& broker, std::string_view state);

  Trouble& trouble_;
  const OnDelivery on_delivery_;
  std::atomic<bool> closing_ = false;  // The two above may then end before this does.
  std::atomic<bool> broken_ = false;
  std::atomic<bool> retired_ = false;

  // Taken inside librdkafka's locks, so it is never held while calling librdkafka.
  mutable std::mutex mutex_;
  mutable std::condition_variable links_changed_;
  std::map<std::string, Link> links_;
  std::set<std::string> found_;
  std::set<std::string> missing_;

  Owned<rd_kafka_t> handle_;  // Last, since its threads use the rest.
};

}  // namespace sixhop::kafka
