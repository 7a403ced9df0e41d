#include "client/cpp/session.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <random>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/cpp/status.h"
#include "sixhop/v1/collection.pb.h"

namespace sixhop::client {
namespace {

namespace pb = google::protobuf;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kFirstBackoff{100};
constexpr milliseconds kMaxBackoff{2'000};
constexpr int kRequestIdWords = 4;
// How a node starts its message if it knows that a write did not reach the log.
constexpr char kUnchanged[] = "nothing was changed";

enum class Effect { kNone, kOnPoints, kOnCatalog };

// This and NameIn load the descriptors, which one server that answers never makes a client do.
Effect EffectOf(const std::string& path) {
  const pb::MethodDescriptor* const method = pb::DescriptorPool::generated_pool()->FindMethodByName(
      absl::StrReplaceAll(path.substr(1), {{"/", "."}}));
  // gRPC's health check is not among them.
  if (method == nullptr ||
      method->options().idempotency_level() == pb::MethodOptions::NO_SIDE_EFFECTS) {
    return Effect::kNone;
  }
  return method->service()->name() == "PointService" ? Effect::kOnPoints : Effect::kOnCatalog;
}

// The collection that a request names, or an empty string.
std::string NameIn(const Client::Message& request) {
  const auto* const message = dynamic_cast<const pb::Message*>(&request);
  if (message == nullptr) return "";
  for (const char* name : {"collection", "name"}) {
    const pb::FieldDescriptor* const field = message->GetDescriptor()->FindFieldByName(name);
    if (field != nullptr) return message->GetReflection()->GetString(*message, field);
  }
  return "";
}

std::string NewRequestId() {
  std::random_device random;
  std::string id;
  for (int i = 0; i < kRequestIdWords; ++i) {
    absl::StrAppend(&id, absl::Hex(random(), absl::kZeroPad8));
  }
  return id;
}

absl::Status AfterDoubt(const absl::Status& status) {
  return absl::UnavailableError(
      absl::StrCat("another attempt may have been applied; in this one, ", status.message()));
}

// Whether a repeat can meet this refusal although the first attempt has not.
bool MayPass(const absl::Status& status) {
  return absl::IsPermissionDenied(status) || absl::IsResourceExhausted(status) ||
         absl::IsUnauthenticated(status);
}

// Sleeps for between half of `backoff` and all of it, unless the caller cancels.
absl::Status Pause(milliseconds backoff, const ClientOptions& options) {
  std::random_device random;
  std::uniform_int_distribution jitter(backoff.count() / 2, backoff.count());
  const Clock::time_point end = Clock::now() + milliseconds(jitter(random));
  for (Clock::time_point now = Clock::now(); now < end; now = Clock::now()) {
    if (options.check_cancelled) RETURN_IF_ERROR(options.check_cancelled());
    std::this_thread::sleep_until(std::min(end, now + kCancellationPollPause));
  }
  return absl::OkStatus();
}

}  // namespace

Session::Session(std::string_view addresses, const ClientOptions& options) {
  const std::vector<std::string> list = absl::StrSplit(std::string(addresses), ',');
  for (const std::string& address : list) {
    connections_.emplace_back(std::string(absl::StripAsciiWhitespace(address)), options,
                              /*keepalive=*/list.size() > 1);
    usable_.Update(connections_.back().status());
  }
}

absl::Status Session::Call(const std::string& method, const Message& request, Message& reply,
                           const ClientOptions& options) {
  RETURN_IF_ERROR(usable_);
  const Clock::time_point start = Clock::now();
  const auto since = [](Clock::time_point time) {
    return std::chrono::floor<milliseconds>(Clock::now() - time);
  };
  Envelope envelope;
  size_t untried = connections_.size() - 1;
  if (in_cluster_ || untried > 0) {
    const Effect effect = EffectOf(method);
    if (effect == Effect::kOnCatalog || (effect == Effect::kOnPoints && !in_cluster_)) {
      RETURN_IF_ERROR(Reach(options));
    }
    if (effect == Effect::kOnPoints && in_cluster_) envelope.request_id = NewRequestId();
    if (effect != Effect::kNone && envelope.request_id.empty()) untried = 0;
  }
  const bool applied_once = !envelope.request_id.empty();

  std::optional<Clock::time_point> first_failure;
  // It outranks a later "busy", which would say that nothing was done.
  absl::Status unavailable;
  bool in_doubt = false;
  for (milliseconds backoff = kFirstBackoff;;) {
    absl::Status status = Attempt(request, envelope, [&](const Connection& to, Envelope& in) {
      return to.Call(method, request, reply, options, in);
    });
    if (status.ok()) return status;
    if (!first_failure) first_failure = Clock::now();
    if (absl::IsUnavailable(status)) {
      // What a node said tells more than that another is down.
      if (unavailable.ok() || !absl::StartsWith(status.message(), kNoAnswer)) unavailable = status;
      in_doubt = in_doubt || !absl::StartsWith(status.message(), kUnchanged);
      if (in_doubt && absl::StartsWith(unavailable.message(), kUnchanged)) {
        unavailable = AfterDoubt(unavailable);
      }
      if (untried == 0 && !applied_once) return End(method, unavailable);
    } else if (!IsBusy(status)) {
      if (applied_once && in_doubt && MayPass(status)) return End(method, AfterDoubt(status));
      const bool cut_short = absl::IsDeadlineExceeded(status) && applied_once && !unavailable.ok();
      return End(method, cut_short ? unavailable : status);
    }
    if (absl::IsUnavailable(status) && untried > 0) {
      --untried;
    } else if (since(*first_failure) + backoff > options.retry_time ||
               since(start) + backoff >= options.timeout) {
      return End(method, unavailable.ok() ? status : unavailable);
    } else {
      if (absl::Status paused = Pause(backoff, options); !paused.ok()) return End(method, paused);
      backoff = std::min(2 * backoff, kMaxBackoff);
    }
    envelope.time_spent = since(start);
  }
}

absl::Status Session::Stream(const std::string& method, const Message& request,
                             const ClientOptions& options, const Send& send) {
  RETURN_IF_ERROR(usable_);
  RETURN_IF_ERROR(Reach(options));
  Envelope envelope;
  // An upload overwrites its request, and the name with it.
  const std::unique_ptr<Message> first(request.New());
  first->CheckTypeAndMergeFrom(request);
  return End(method, Attempt(*first, envelope, send));
}

absl::Status Session::Reach(const ClientOptions& options) {
  if (connections_.size() == 1) return absl::OkStatus();
  v1::ListRequest request;
  request.set_limit(1);
  v1::ListResponse reply;
  const absl::Status status = Call("/sixhop.v1.CollectionService/List", request, reply, options);
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ? status
                                                                         : absl::OkStatus();
}

absl::Status Session::Attempt(const Message& request, Envelope& envelope, const Send& send) {
  size_t index = current_;
  Tokens::Header header;
  if (in_cluster_) header = tokens_.For(NameIn(request));
  envelope.token = std::move(header.token);
  absl::Status status = send(connections_[index], envelope);
  if (status.ok() && !envelope.reply_token.empty()) {
    in_cluster_ = true;
    tokens_.Merge(NameIn(request), envelope.reply_token, header.stamp);
  }
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    // Unless another call has moved on already.
    current_.compare_exchange_strong(index, (index + 1) % connections_.size());
  }
  return status;
}

absl::Status Session::End(const std::string& method, absl::Status status) {
  if (!status.ok() && in_cluster_ && EffectOf(method) != Effect::kNone) tokens_.Forget();
  return status;
}

}  // namespace sixhop::client
