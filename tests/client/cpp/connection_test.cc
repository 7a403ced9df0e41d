// Streams, cancellation and credentials. The end-to-end tests run TLS and long streams against the
// real server.
#include <gmock/gmock.h>
#include <google/protobuf/wrappers.pb.h>
#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "client/cpp/client.h"
#include "tests/client/cpp/fake_server.h"

namespace sixhop::client {
namespace {

using google::protobuf::StringValue;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using namespace std::chrono_literals;

class ConnectionTest : public testing::Test {
 protected:
  ConnectionTest() {
    request_.set_value("ping");
    server_.OnBytes("test/Echo", [](const std::string& request, std::string& reply) {
      reply = request;
      return absl::OkStatus();
    });
    server_.OnBytes("test/Stall", [this](const auto&, auto&) {
      stalled_ = true;
      release_.wait();
      return absl::OkStatus();
    });
  }
  ~ConnectionTest() override { release_.count_down(); }

  std::string Refusal(const ClientOptions& options) {
    const absl::Status status = Client(server_.address(), options).Health();
    EXPECT_FALSE(absl::IsUnavailable(status));
    return std::string(status.message());
  }

  std::atomic<bool> stalled_ = false;
  std::latch release_{1};
  FakeServer server_;
  Client client_{server_.address()};
  StringValue request_;
  StringValue reply_;
};

TEST_F(ConnectionTest, RepliesReachTheCallbackWhoseFailureEndsTheCall) {
  std::string seen;
  const auto keep = [&] {
    seen += reply_.value();
    return absl::OkStatus();
  };
  EXPECT_TRUE(client_.CallWithReplies("/test/Echo", request_, reply_, keep).ok());
  EXPECT_TRUE(absl::IsUnimplemented(client_.CallWithReplies("/test/None", request_, reply_, keep)));
  EXPECT_EQ(seen, "ping");
  EXPECT_TRUE(absl::IsDataLoss(client_.CallWithReplies("/test/Echo", request_, reply_,
                                                       [] { return absl::DataLossError(""); })));
}

TEST_F(ConnectionTest, EndlessRequestsStopWhenTheServerEndsTheCall) {
  const auto endless = [] { return true; };
  EXPECT_TRUE(
      absl::IsUnimplemented(client_.CallWithRequests("/test/None", request_, endless, reply_)));
}

TEST_F(ConnectionTest, RequestsEndWithTheReplyOrTheCallbacksFailure) {
  int calls = 0;
  const auto one = [&] { return ++calls == 1; };
  ASSERT_TRUE(client_.CallWithRequests("/test/Echo", request_, one, reply_).ok());
  EXPECT_EQ(reply_.value(), "ping");
  const auto broken = [] { return absl::DataLossError(""); };
  EXPECT_TRUE(absl::IsDataLoss(client_.CallWithRequests("/test/Echo", request_, broken, reply_)));
}

TEST_F(ConnectionTest, SilentStreamEndsAtTheTimeout) {
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      client_.WithTimeout(50ms).CallWithReplies("/test/Stall", request_, reply_, absl::OkStatus)));
}

TEST_F(ConnectionTest, CancellationEndsACallThatWaits) {
  const Client client = client_.WithCancellation(
      [&] { return stalled_ ? absl::CancelledError("enough") : absl::OkStatus(); });
  EXPECT_EQ(client.Call("/test/Stall", request_, reply_), absl::CancelledError("enough"));
  EXPECT_EQ(client.Call("/test/Echo", request_, reply_), absl::CancelledError("enough"));
  EXPECT_TRUE(client_.Call("/test/Echo", request_, reply_).ok());
}

TEST_F(ConnectionTest, RefusesAKeyThatNoHeaderCarriesWithoutShowingIt) {
  for (const char* key : {"secret\n", "secret key", "secret\xC3\xA9"}) {
    EXPECT_THAT(Refusal({.api_key = key}),
                AllOf(HasSubstr("character 7"), Not(HasSubstr("secret"))));
  }
  EXPECT_THAT(Refusal({.api_key = std::string(5000, 'k')}), HasSubstr("at most 4096"));
}

TEST_F(ConnectionTest, NamesATlsFileThatCannotBeUsed) {
  EXPECT_THAT(Refusal({.tls = TlsOptions{.ca_cert = "missing.pem"}}),
              HasSubstr("cannot read missing.pem"));
  EXPECT_THAT(Refusal({.tls = TlsOptions{.ca_cert = "."}}), HasSubstr("cannot read ."));
  EXPECT_THAT(Refusal({.tls = TlsOptions{.ca_cert = "/dev/null"}}),
              HasSubstr("holds no certificate"));
  EXPECT_THAT(Refusal({.tls = TlsOptions{.client_cert = "client.pem"}}), HasSubstr("needs both"));
}

}  // namespace
}  // namespace sixhop::client
