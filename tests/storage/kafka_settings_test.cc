#include <gmock/gmock.h>

#include <fstream>

#include "storage/kafka/settings.h"
#include "storage/kafka/trouble.h"
#include "storage/kafka_log.h"
#include "tests/support/engine/must.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class KafkaSettingsTest : public testing::Test {
 protected:
  std::filesystem::path Save(const std::string& text) {
    std::filesystem::path path = folder_.path() / "kafka.properties";
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  ScratchFolder folder_;
};

TEST_F(KafkaSettingsTest, AFileReadsAsPeopleSaveIt) {
  const kafka::Settings expected = {{"security.protocol", "SASL_SSL"}, {"sasl.password", "a=#b c"}};
  for (const char* text : {
           "security.protocol=SASL_SSL\nsasl.password=a=#b c",
           "\xEF\xBB\xBF# Ours\r\n\r\n  Security.Protocol = SASL_SSL \r\n"
           "! acks=0\r\n\tsasl.password\t=\ta=#b c\r\n",
       }) {
    EXPECT_EQ(Must(kafka::ReadSettings(Save(text))), expected);
  }
  EXPECT_TRUE(Must(kafka::ReadSettings(Save(""))).empty());
}

TEST_F(KafkaSettingsTest, ABadLineIsNamedAndItsValueIsNot) {
  const std::pair<std::string, const char*> cases[] = {
      {"acks=hunter2", "acks cannot be set"},
      {"enable.idempotence=false", "promises"},
      {"check.crcs=false", "promises"},
      {"auto.offset.reset=earliest", "promises"},
      {"allow.auto.create.topics=true", "promises"},
      {"group.id=hunter2", "promises"},
      {"transactional.id=hunter2", "promises"},
      {"plugin.library.paths=hunter2", "promises"},
      {"bootstrap.servers=hunter2", "--kafka"},
      {"sasl.jaas.config=hunter2", "sasl.username"},
      {"ssl.truststore.location=hunter2", "ssl.ca.location"},
      {"sasl.pasword=hunter2", "not a setting"},
      {"security.protocol=hunter2", "refuses"},
      {"sasl.username=hunter2", "twice"},
      {"sasl.password hunter2", "NAME=VALUE"},
      {"hunter2==", "NAME=VALUE"},
      {std::string("s\0s\0l\0=\0", 8), "UTF-8"},
  };
  for (const auto& [line, words] : cases) {
    const absl::Status status = kafka::ReadSettings(Save("sasl.username=me\n" + line)).status();
    EXPECT_TRUE(Fails(status, kInvalid, {"kafka.properties", "line 2", words})) << line;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
}

TEST_F(KafkaSettingsTest, AFileThatCannotBeReadIsRefused) {
  EXPECT_TRUE(Fails(kafka::ReadSettings(folder_.path() / "none"), kInvalid, {"No such file"}));
  EXPECT_TRUE(Fails(kafka::ReadSettings(folder_.path()), kInvalid, {"directory"}));
  EXPECT_TRUE(Fails(kafka::ReadSettings(Save(std::string(2 << 20, '#'))), kInvalid, {"1 MiB"}));
}

// No broker is named, so these open no connection.
TEST_F(KafkaSettingsTest, WhatLibrdkafkaRefusesAtTheStartIsRefused) {
  EXPECT_TRUE(Fails(OpenKafkaLog({}), kInvalid, {"HOST:PORT"}));
  const absl::Status status =
      OpenKafkaLog({.config_file = Save("security.protocol=ssl\nssl.ca.location=/hunter2")})
          .status();
  EXPECT_TRUE(Fails(status, kInvalid, {"ssl.ca.location"}));
  EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
}

TEST(KafkaTroubleTest, TheSameTroubleIsToldOnceAndOnOneLine) {
  std::vector<std::string> told;
  kafka::Trouble trouble([&](std::string_view message) { told.emplace_back(message); });
  trouble.Warn("a:1/bootstrap: refused (after 1ms in state CONNECT)");
  trouble.Warn("b:2/7: refused (after 20ms in state CONNECT, 3 identical error(s) suppressed)");
  trouble.Warn("a:1/1: bad\npassword");
  EXPECT_THAT(told, ElementsAre(HasSubstr("refused"), "a:1/1: bad password"));
}

}  // namespace
}  // namespace sixhop::test
