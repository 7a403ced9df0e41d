#include "server/metrics.h"

#include <prometheus/exposer.h>

#include "server/metrics_page.h"

namespace sixhop::server {
namespace {

class Collector final : public prometheus::Collectable {
 public:
  Collector(const Engine& engine, const Dispatcher& dispatcher, const ServerOptions& options)
      : engine_(engine), dispatcher_(dispatcher), options_(options) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    return MetricsPage(engine_, dispatcher_.Statistics(), options_);
  }

 private:
  const Engine& engine_;
  const Dispatcher& dispatcher_;
  const ServerOptions& options_;
};

}  // namespace

struct Metrics::Parts {
  ListenAddress address;
  std::shared_ptr<Collector> collector;
  prometheus::Exposer exposer{address.ToString()};
};

Metrics::Metrics(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Metrics::~Metrics() = default;

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Start(const Engine& engine,
                                                        const Dispatcher& dispatcher,
                                                        const ServerOptions& options) {
  const ListenAddress& address = *options.metrics_listen;
  std::unique_ptr<Parts> parts;
  try {
    parts.reset(new Parts{address, std::make_shared<Collector>(engine, dispatcher, options)});
  } catch (const std::exception&) {
    return Annotate(address.CannotBind(), "metrics");
  }
  parts->exposer.RegisterCollectable(parts->collector);
  parts->address.port = parts->exposer.GetListeningPorts().front();
  return std::unique_ptr<Metrics>(new Metrics(std::move(parts)));
}

const ListenAddress& Metrics::address() const { return parts_->address; }

}  // namespace sixhop::server
