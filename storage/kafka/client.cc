#include "storage/kafka/client.h"

#include <syslog.h>

#include <algorithm>
#include <array>
#include <future>
#include <span>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace sixhop::kafka {
namespace {

constexpr size_t kMaxErrorBytes = 512;
constexpr std::chrono::seconds kCloseTimeout{5};
constexpr char kInterceptor[] = "sixhop";

absl::Status Refusal(std::string message, const Settings& settings) {
  for (const auto& [name, value] : settings) {
    if (name.starts_with("ssl.") || name.starts_with("sasl.")) {
      absl::StrReplaceAll({{value, "<" + name + ">"}}, &message);
    }
  }
  return absl::InvalidArgumentError("Kafka's settings: " + message);
}

absl::StatusOr<Owned<rd_kafka_conf_t>> Configure(const Settings& settings) {
  std::array<char, kMaxErrorBytes> error{};
  Owned<rd_kafka_conf_t> conf(rd_kafka_conf_new());
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size())) {
      return Refusal(error.data(), settings);
    }
  }
  return conf;
}

// When rd_kafka_new fails, it frees part of a configuration that has interceptors, and the rest can
// only be leaked. So key files and the like are tried first, without interceptors or brokers.
absl::Status TrySecurity(rd_kafka_type_t type, Settings settings) {
  if (!settings.contains("security.protocol")) return absl::OkStatus();
  settings.erase("bootstrap.servers");
  SIXHOP_ASSIGN_OR_RETURN(Owned<rd_kafka_conf_t> conf, Configure(settings));
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  std::array<char, kMaxErrorBytes> error{};
  const Owned<rd_kafka_t> handle(rd_kafka_new(type, conf.get(), error.data(), error.size()));
  if (!handle) return Refusal(error.data(), settings);
  std::ignore = conf.release();  // The handle has taken it.
  return absl::OkStatus();
}

}  // namespace

int MillisecondsUntil(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return std::clamp<int64_t>(left.count(), 0, INT32_MAX / 1000);
}

absl::StatusOr<std::shared_ptr<Client>> Client::Open(Role role, const Settings& settings,
                                                     Trouble& trouble, OnDelivery on_delivery) {
  const rd_kafka_type_t type = role == Role::kProducer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
  SIXHOP_RETURN_IF_ERROR(TrySecurity(type, settings));
  std::shared_ptr<Client> client(new Client(trouble, std::move(on_delivery)), Close);
  SIXHOP_ASSIGN_OR_RETURN(Owned<rd_kafka_conf_t> conf, Configure(settings));
  client->SetCallbacks(conf.get());
  std::array<char, kMaxErrorBytes> error{};
  client->handle_.reset(rd_kafka_new(type, conf.release(), error.data(), error.size()));
  if (!client->handle_) return Refusal(error.data(), settings);

  const Owned<rd_kafka_queue_t> events(rd_kafka_queue_get_main(client->handle()));
  const Owned<rd_kafka_queue_t> background(rd_kafka_queue_get_background(client->handle()));
  rd_kafka_queue_forward(events.get(), background.get());

  const std::lock_guard lock(client->mutex_);
  if (client->links_.empty()) {
    return absl::InvalidArgumentError("Kafka's brokers are HOST:PORT, with commas between several");
  }
  return client;
}

// rd_kafka_destroy never returns if librdkafka has lost count of a reference, which must not keep
// the server from stopping.
void Client::Close(Client* client) {
  Trouble& trouble = client->trouble_;
  client->closing_ = true;
  std::packaged_task<void()> destroy([client] { delete client; });
  const std::future<void> destroyed = destroy.get_future();
  std::thread thread(std::move(destroy));
  if (destroyed.wait_for(kCloseTimeout) == std::future_status::ready) {
    thread.join();
  } else {
    thread.detach();
    trouble.Warn("a client of librdkafka does not close, and is left behind");
  }
}

Client::~Client() {
  if (!handle_) return;
  const Owned<rd_kafka_queue_t> events(rd_kafka_queue_get_main(handle()));
  rd_kafka_queue_forward(events.get(), nullptr);
}

void Client::SetCallbacks(rd_kafka_conf_t* conf) {
  rd_kafka_conf_set_opaque(conf, this);
  rd_kafka_conf_set_log_cb(
      conf, [](const rd_kafka_t* handle, int level, const char* facility, const char* message) {
        static_cast<Client*>(rd_kafka_opaque(handle))->OnLog(level, facility, message);
      });

  // The other events are errors, which are logged too, and the leavings of closed cursors.
  rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
  rd_kafka_conf_set_background_event_cb(conf, [](rd_kafka_t*, rd_kafka_event_t* raw, void* self) {
    const Owned<rd_kafka_event_t> event(raw);
    if (rd_kafka_event_type(raw) != RD_KAFKA_EVENT_DR) return;
    while (const rd_kafka_message_t* message = rd_kafka_event_message_next(raw)) {
      Client& client = *static_cast<Client*>(self);
      // Its only broker may be cut off from the others. The next client starts at a random one.
      if (message->err == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) client.Retire();
      if (!client.closing_) client.on_delivery_(*message);
    }
  });

  static constexpr auto kOnState = [](rd_kafka_t*, int32_t, const char*, const char* name, int port,
                                      const char* state, void* self) {
    // Port 0 is librdkafka's stand-in for partitions that have no leader.
    if (port != 0) static_cast<Client*>(self)->OnBrokerState(absl::StrCat(name, ":", port), state);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* self, char*, size_t) {
    return rd_kafka_interceptor_add_on_broker_state_change(handle, kInterceptor, kOnState, self);
  };
  SIXHOP_CHECK(!rd_kafka_conf_interceptor_add_on_new(conf, kInterceptor, on_new, this));
}

void Client::OnLog(int level, std::string_view facility, std::string_view message) {
  if (closing_) return;
  // "Topic NAME partition count changed from N to 0" is its only word of a deleted topic.
  if (facility == "PARTCNT" && message.ends_with(" to 0")) {
    const std::string_view rest = message.substr(message.find(' ') + 1);
    NoteMissing(std::string(rest.substr(0, rest.find(' '))));
  }
  if (facility == "FAIL") trouble_.NoteFailure(message);
  // These are routine: a setting meant for another role, a broker's first producer, records
  // given up at the end, and errors that a status reports.
  constexpr std::array<std::string_view, 4> kRoutine = {"CONFWARN", "GETPID", "TERMINATE", "ERROR"};
  if (level <= LOG_WARNING && !std::ranges::contains(kRoutine, facility)) trouble_.Warn(message);
}

void Client::OnBrokerState(const std::string& broker, std::string_view state) {
  const std::lock_guard lock(mutex_);
  Link& link = links_[broker];
  if (state == "UP" && link != Link::kUp) {
    link = Link::kUp;
    if (broken_) retired_ = true;
  } else if (state == "DOWN") {
    // Brokers close idle connections, so an end is no failure until the next attempt fails too.
    if (link == Link::kUp) broken_ = true;
    link = link == Link::kUp ? Link::kTrying : Link::kFailed;
  }
  links_changed_.notify_all();
}

bool Client::AwaitConnection(Clock::time_point deadline) const {
  const auto any = [&](Link wanted) {
    return std::ranges::any_of(links_, [&](const auto& link) { return link.second == wanted; });
  };
  std::unique_lock lock(mutex_);
  links_changed_.wait_until(lock, deadline, [&] { return any(Link::kUp) || !any(Link::kTrying); });
  return any(Link::kUp);
}

Owned<rd_kafka_topic_t> Client::Topic(const std::string& topic) const {
  Owned<rd_kafka_topic_t> made(rd_kafka_topic_new(handle(), topic.c_str(), nullptr));
  SIXHOP_CHECK(made != nullptr);  // Only a name over 512 bytes fails.
  return made;
}

absl::StatusOr<TopicShape> Client::Describe(const std::string& topic, Clock::time_point deadline) {
  const rd_kafka_metadata_t* raw = nullptr;
  SIXHOP_RETURN_IF_ERROR(trouble_.ToStatus(
      rd_kafka_metadata(handle(), 0, Topic(topic).get(), &raw, MillisecondsUntil(deadline)),
      topic));
  const Owned<const rd_kafka_metadata_t> metadata(raw);
  if (metadata->broker_cnt == 0 || metadata->topic_cnt != 1) {
    return absl::UnavailableError("the Kafka broker has not loaded its metadata yet");
  }
  TopicShape shape{.brokers = static_cast<size_t>(metadata->broker_cnt)};
  const rd_kafka_metadata_topic_t& found = metadata->topics[0];
  if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    NoteMissing(topic);
    return shape;
  }
  SIXHOP_RETURN_IF_ERROR(trouble_.ToStatus(found.err, topic));
  shape.partitions = found.partition_cnt;
  shape.replicas = SIZE_MAX;
  for (const rd_kafka_metadata_partition_t& each : std::span(found.partitions, shape.partitions)) {
    shape.replicas = std::min<size_t>(shape.replicas, each.replica_cnt);
  }
  const std::lock_guard lock(mutex_);
  missing_.erase(topic);
  found_.insert(topic);
  return shape;
}

bool Client::Knows(const std::string& topic) const {
  const std::lock_guard lock(mutex_);
  return found_.contains(topic);
}

bool Client::Misses(const std::string& topic) const {
  const std::lock_guard lock(mutex_);
  return missing_.contains(topic);
}

void Client::NoteMissing(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  found_.erase(topic);
  missing_.insert(topic);
}

bool Client::HoldsMissingTopics() const {
  const std::lock_guard lock(mutex_);
  return !missing_.empty();
}

}  // namespace sixhop::kafka
