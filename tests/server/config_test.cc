#include "server/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/scratch_folder.h"

namespace sixhop::server {
namespace {

using testing::HasSubstr;
using Strings = std::vector<std::string>;

class Settings : public testing::Test {
 protected:
  std::string File(const std::string& text) {
    std::string path = scratch_.path() / "sixhop.toml";
    std::ofstream(path) << text;
    return path;
  }

  static std::string Refusal(const Strings& arguments, const Strings& environment = {}) {
    const absl::Status status = ReadConfig(arguments, environment).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  }

  test::ScratchFolder scratch_;
};

TEST_F(Settings, Defaults) {
  const Config config =
      ReadConfig({}, {"PATH=/bin", "SIXHOP_ADDRESS=x", "SIXHOP_CA_CERT=y"}).value();
  EXPECT_EQ(config.data_dir, "./data");
  EXPECT_EQ(config.listen.ToString(), "127.0.0.1:6606");
  EXPECT_EQ(config.threads, 0);
  EXPECT_EQ(config.log_level, LogLevel::kInfo);
  EXPECT_FALSE(config.salvage);
  EXPECT_EQ(config.text_to_print, "");
}

TEST_F(Settings, AClusterNeedsItsSettingsTogether) {
  const Strings node = {"SIXHOP_KAFKA=k:9092", "SIXHOP_NODE_ID=a",
                        "SIXHOP_API_KEY=0123456789abcdef"};
  EXPECT_EQ(ReadConfig({}, node).value().cluster.name, "sixhop");
  EXPECT_THAT(Refusal({"--kafka", "k:9092"}), HasSubstr("needs --node-id"));
  EXPECT_THAT(Refusal({"--node-id", "a"}), HasSubstr("need --kafka"));
  EXPECT_THAT(Refusal({"--kafka", ""}), HasSubstr("is empty"));
  EXPECT_THAT(Refusal({"--cluster-name", "a b"}, node), HasSubstr("--cluster-name"));
  EXPECT_THAT(Refusal({"--listen", "0.0.0.0:1"}, node), HasSubstr("add --advertise"));
  for (const char* address : {"db-1.internal:6606", "10.0.0.1:1", "[fd00::1]:1"}) {
    EXPECT_EQ(ReadConfig({"--advertise", address}, node).value().cluster.advertise, address);
  }
  for (const char* address : {"db", ":1", "db:0", "0.0.0.0:1", "[::]:1", "unix:/a:1", "a/b:1"}) {
    EXPECT_THAT(Refusal({"--advertise", address}, node), HasSubstr("not a host and a port"));
  }
}

TEST_F(Settings, FlagBeatsVariableBeatsFile) {
  const std::string file = File("data-dir = \"file\"\nthreads = 1\nlog-level = \"debug\"\n");
  const Config config =
      ReadConfig({"--data-dir", "early", "--data-dir=flag"},
                 {"SIXHOP_DATA_DIR=variable", "SIXHOP_THREADS=2", "SIXHOP_CONFIG=" + file})
          .value();
  EXPECT_EQ(config.data_dir, "flag");
  EXPECT_EQ(config.threads, 2);
  EXPECT_EQ(config.log_level, LogLevel::kDebug);
}

TEST_F(Settings, FileAsPeopleSaveIt) {
  for (const std::string first_line : {"", "# Sixhop\r\n", "\r\n"}) {
    const std::string file = File("\xEF\xBB\xBF" + first_line +
                                  "Data_Dir = \"my data, too\"  # here\r\n\r\n"
                                  "listen = \"[::1]:7\"\r\nLOG-LEVEL=Warning");
    const Config config = ReadConfig({"--config", file}, {}).value();
    EXPECT_EQ(config.data_dir, "my data, too");
    EXPECT_EQ(config.listen.ToString(), "[::1]:7");
    EXPECT_EQ(config.log_level, LogLevel::kWarning);
  }
}

TEST_F(Settings, UnknownOnesAreRefusedByName) {
  EXPECT_THAT(Refusal({"--data-folder", "x"}), HasSubstr("--data-folder"));
  EXPECT_THAT(Refusal({"stray"}), HasSubstr("stray"));
  EXPECT_THAT(Refusal({}, {"SIXHOP_DATADIR=x"}), HasSubstr("\"SIXHOP_DATADIR\" is not a setting"));
  EXPECT_THAT(Refusal({}, {"SIXHOP_SALVAGE=1"}), HasSubstr("not a setting"));
  EXPECT_THAT(Refusal({"--config", File("port = 1")}), HasSubstr("key \"port\" of"));
  EXPECT_THAT(Refusal({"--config", File("[a]\nthreads = 1")}), HasSubstr("key \"a.threads\""));
}

TEST_F(Settings, TheVariablesOfAKubernetesServiceArePassedOver) {
  Strings links = {"SIXHOP_PORT=tcp://127.0.0.1:6606", "SIXHOP_PORT_6606_TCP_PROTO=tcp",
                   "SIXHOP_SERVICE_HOST=127.0.0.1", "SIXHOP_METRICS_SERVICE_PORT_HTTP=9606"};
  EXPECT_THAT(Refusal({}, links), HasSubstr("\"SIXHOP_PORT\" is not a setting"));
  links.emplace_back("KUBERNETES_SERVICE_HOST=127.0.0.1");
  EXPECT_TRUE(ReadConfig({}, links).ok());
  links.emplace_back("SIXHOP_DATADIR=x");
  EXPECT_THAT(Refusal({}, links), HasSubstr("\"SIXHOP_DATADIR\" is not a setting"));
}

TEST_F(Settings, BadValuesNameTheirSource) {
  EXPECT_THAT(Refusal({"--threads=-1"}), HasSubstr("--threads: \"-1\" is not a number"));
  EXPECT_THAT(Refusal({}, {"SIXHOP_THREADS=1025"}), HasSubstr("\"SIXHOP_THREADS\": \"1025\""));
  EXPECT_THAT(Refusal({}, {"SIXHOP_DATA_DIR="}), HasSubstr("is empty"));
  EXPECT_THAT(Refusal({"--log-level", "\x1b[2J"}), HasSubstr("\"\\x1b[2J\" is not debug"));
}

TEST_F(Settings, AmbiguousOrUnreadableFileIsRefused) {
  for (const char* text : {"data-dir = a b", "data-dir = \"a#b\"", "threads = 1\nthreads = 2",
                           "threads = 1\nlog-level = info\nTHREADS = 2"}) {
    EXPECT_THAT(Refusal({"--config", File(text)}), HasSubstr("needs one value")) << text;
  }
  EXPECT_THAT(Refusal({"--config", File("config = other")}), HasSubstr("cannot name another"));
  EXPECT_THAT(Refusal({"--config", scratch_.path() / "missing"}), HasSubstr("cannot read"));
  EXPECT_THAT(Refusal({"--config", scratch_.path()}), HasSubstr("cannot read"));
}

// Reading settings opens no socket.
TEST_F(Settings, BeyondLoopbackNeedsAKey) {
  for (const char* address : {"127.0.0.1:0", "127.1.2.3:65535", "[::1]:1"}) {
    EXPECT_EQ(ReadConfig({"--listen", address}, {}).value().listen.ToString(), address);
  }
  EXPECT_EQ(ReadConfig({"--listen", "LocalHost:1"}, {}).value().listen.ToString(), "127.0.0.1:1");
  for (const char* address : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1"}) {
    EXPECT_THAT(Refusal({"--listen", address}), HasSubstr("not a loopback address"));
    EXPECT_THAT(Refusal({"--listen", address}, {"SIXHOP_API_KEY_FILE="}),
                HasSubstr("not a loopback address"));
    for (const char* source : {"--api-key", "--api-key-file", "--keys-file"}) {
      EXPECT_TRUE(ReadConfig({"--listen", address, source, "k"}, {}).ok());
    }
  }
  for (const char* address : {"6606", ":6606", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536",
                              "127.0.0.1:1x", "::1:1", "127.0.0.1.example:1", "unix:socket"}) {
    EXPECT_THAT(Refusal({"--listen", address}), HasSubstr("not an IP address and a port"));
  }
}

TEST_F(Settings, NoRefusalRepeatsAKey) {
  for (const Strings& arguments : std::vector<Strings>{{"--api-key", "s3 cret"},
                                                       {"--apikey", "s3cret"},
                                                       {"--apikey=s3cret"},
                                                       {"--config", File("apikey = s3cret")}}) {
    EXPECT_THAT(Refusal(arguments), testing::Not(HasSubstr("s3")));
  }
}

TEST_F(Settings, LineThatMayHoldAKeyIsNotRepeated) {
  for (const char* text :
       {"api-key: s3cret", "api-key s3cret=x", "s3cret admin", "s3cret",
        "s3cret=", "s3cret== admin", "s3cret0123456789abcdefg= admin", "api-key"}) {
    EXPECT_THAT(Refusal({"--config", File(text)}),
                testing::AllOf(HasSubstr("not SETTING = VALUE"), testing::Not(HasSubstr("s3cret"))))
        << text;
  }
}

TEST_F(Settings, EmptyValueLiftsNoProtection) {
  for (const std::string name : {"api-key", "keys-file", "tls-cert", "tls-key", "tls-client-ca"}) {
    EXPECT_THAT(Refusal({"--" + name, ""}), HasSubstr(name + ": is empty"));
    EXPECT_THAT(Refusal({"--config", File(name + " = \"\"")}), HasSubstr("is empty"));
  }
  EXPECT_THAT(Refusal({}, {"SIXHOP_TLS_CLIENT_CA="}), HasSubstr("is empty"));
  EXPECT_FALSE(ReadConfig({}, {"SIXHOP_API_KEY_FILE="}).value().keys.any());
}

TEST_F(Settings, TlsNeedsACertificateAndItsKey) {
  for (const char* flag : {"--tls-cert", "--tls-key", "--tls-client-ca"}) {
    EXPECT_THAT(Refusal({flag, "file"}), HasSubstr("needs both --tls-cert and --tls-key"));
  }
}

TEST_F(Settings, SizesAsPeopleWriteThem) {
  const auto bytes = [](const char* text) {
    return ReadConfig({"--memory-budget", text}, {}).value().memory_budget_bytes;
  };
  for (const char* text : {"512MiB", "512 mib", "512Mi", "512m", "0.5G", "536870912"}) {
    EXPECT_EQ(bytes(text), 512 << 20) << text;
  }
  EXPECT_EQ(bytes("1.5GB"), 1'500'000'000);
  EXPECT_EQ(bytes("0"), 0);
  EXPECT_EQ(bytes(""), std::nullopt);
  for (const char* text : {"512", "-1G", "G", "1,5GB", "nan", "inf", "80%", "1e30"}) {
    EXPECT_THAT(Refusal({"--min-free-disk", text}), HasSubstr("such as 512MiB")) << text;
  }
}

TEST_F(Settings, HelpAndVersionIgnoreTheRest) {
  EXPECT_THAT(ReadConfig({"--help"}, {"SIXHOP_X=1"}).value().text_to_print,
              HasSubstr("--data-dir"));
  EXPECT_EQ(ReadConfig({"--version"}, {}).value().text_to_print,
            "sixhop-server " SIXHOP_VERSION "\n");
}

}  // namespace
}  // namespace sixhop::server
