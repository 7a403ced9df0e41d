#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/thread_pool.h"
#include "storage/kafka/handles.h"

namespace sixhop::kafka {

// Turns what librdkafka reports into warnings and statuses. Thread-safe.
class Trouble {
 public:
  explicit Trouble(std::function<void(std::string_view)> on_warning)
      : on_warning_(std::move(on_warning)) {}

  // Passes the message on, unless one like it has come lately.
  void Warn(std::string_view message);
  // Keeps why a connection failed, which librdkafka's error codes do not tell.
  void NoteFailure(std::string_view cause);

  // UNAVAILABLE, with the latest failure if it is recent.
  absl::Status Unavailable(std::string_view what) const;
  absl::Status ToStatus(rd_kafka_resp_err_t error, const std::string& topic) const;

 private:
  const std::function<void(std::string_view)> on_warning_;

  mutable std::mutex mutex_;
  std::map<std::string, Clock::time_point> last_seen_;
  std::string failure_;
  Clock::time_point failed_at_;
};

}  // namespace sixhop::kafka
