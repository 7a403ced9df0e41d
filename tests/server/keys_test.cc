#include "server/keys.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "server/key_files.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::server {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The access that a key has, or the code of its refusal.
std::string AccessOf(const Keyring& keys, const std::string& secret) {
  const auto grant = keys.Authenticate("Bearer " + secret);
  return grant.ok() ? AccessName((*grant)->access) : StatusCodeToString(grant.status().code());
}

TEST(Keys, FileAsPeopleSaveIt) {
  const std::vector<Key> keys = ParseKeys(
                                    "# Keys\r\n\r\n  a#1\tAdmin\r\n"
                                    "b READ_WRITE docs, team-* # Ann\r\n"
                                    "c read-only docs *")
                                    .value();
  ASSERT_EQ(keys.size(), 3);
  EXPECT_EQ(keys[0].secret, "a#1");
  EXPECT_EQ(keys[0].grant.access, Access::kAdmin);
  EXPECT_FALSE(keys[0].grant.limited());
  EXPECT_EQ(keys[1].grant.access, Access::kWrite);
  EXPECT_THAT(keys[1].grant.collections, ElementsAre("docs", "team-*"));
  EXPECT_EQ(keys[2].grant.access, Access::kRead);
  EXPECT_FALSE(keys[2].grant.limited());
}

TEST(Keys, BadLineIsNamedButNotRepeated) {
  for (const char* line : {"s3cret", "admin s3cret", "s3cret,admin", "s3cret writer",
                           "k admin s3cret/", "k admin s3*cret", "s3cret\xC3\xA9 admin"}) {
    EXPECT_THAT(ParseKeys(std::string("# Keys\n") + line).status().ToString(),
                AllOf(HasSubstr("INVALID_ARGUMENT: line 2: "), Not(HasSubstr("s3"))))
        << line;
  }
  EXPECT_THAT(ParseKeys("k admin\n\nk read-only").status().ToString(),
              HasSubstr("line 3: its key is also on line 1"));
}

TEST(Keys, GrantCoversNamesAndPrefixes) {
  const Grant grant{.collections = {"docs", "team-*"}};
  for (const char* name : {"docs", "team-", "team-a"}) EXPECT_TRUE(grant.Covers(name)) << name;
  for (const char* name : {"", "doc", "docs2", "Docs", "team", "my-team-a"}) {
    EXPECT_FALSE(grant.Covers(name)) << name;
  }
}

TEST(Keys, OnlyTheWholeKeyAsABearerTokenPasses) {
  const Keyring keys(ParseKeys("secret read-only").value());
  EXPECT_TRUE(keys.Authenticate("Bearer secret").ok());
  EXPECT_TRUE(keys.Authenticate("bearer  secret").ok());
  for (const char* header : {"", "secret", "Basic secret", "Bearer ", "Bearer secre",
                             "Bearer secrets", "Bearer Secret"}) {
    EXPECT_THAT(keys.Authenticate(header).status().ToString(),
                AllOf(HasSubstr("UNAUTHENTICATED"), Not(HasSubstr("ecre"))))
        << header;
  }
  EXPECT_EQ(AccessOf(Keyring(), "secret"), "UNAUTHENTICATED");
}

class KeysOnDisk : public testing::Test {
 protected:
  void Save(const std::string& text) { std::ofstream(path_) << text; }

  test::ScratchFolder scratch_;
  const std::filesystem::path path_ = scratch_.path() / "keys";
};

TEST_F(KeysOnDisk, MissingAdminKeyIsMadeOnceAndKeptPrivate) {
  const auto files = KeyFiles::Open({.api_key_file = path_}).value();
  std::string secret;
  std::ifstream(path_) >> secret;
  EXPECT_EQ(secret.size(), 48);
  EXPECT_EQ(std::filesystem::status(path_).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  EXPECT_EQ(AccessOf(files->keyring(), secret), "admin");
  EXPECT_EQ(AccessOf(KeyFiles::Open({.api_key_file = path_}).value()->keyring(), secret), "admin");
  std::filesystem::remove(path_);
  EXPECT_EQ(AccessOf(KeyFiles::Open({.api_key_file = path_}).value()->keyring(), secret),
            "UNAUTHENTICATED");
}

TEST_F(KeysOnDisk, UnusableFileStopsTheStart) {
  const auto refusal = [](const KeySources& from) {
    return KeyFiles::Open(from).status().ToString();
  };
  EXPECT_THAT(refusal({.keys_file = path_}), HasSubstr("No such file"));
  EXPECT_THAT(refusal({.keys_file = scratch_.path()}), HasSubstr("directory"));
  EXPECT_THAT(refusal({.api_key_file = path_ / "key"}), HasSubstr("cannot make the key file"));
  for (const char* text : {"", "k admin"}) {
    Save(text);
    EXPECT_THAT(refusal({.api_key_file = path_}), HasSubstr("one key and nothing else"));
  }
  Save(std::string("\xFF\xFEk\0", 4));
  EXPECT_THAT(refusal({.keys_file = path_}), HasSubstr("UTF-16"));
}

TEST_F(KeysOnDisk, ChangeCountsOnceItHoldsStill) {
  Save("\xEF\xBB\xBFold read-only");
  const auto files = KeyFiles::Open({.api_key = "root", .keys_file = path_}).value();
  const Keyring& keys = files->keyring();
  Save("new admin");
  files->Refresh();
  Save("new admin docs");
  files->Refresh();
  EXPECT_EQ(AccessOf(keys, "old"), "read-only");
  EXPECT_EQ(AccessOf(keys, "new"), "UNAUTHENTICATED");
  files->Refresh();
  EXPECT_EQ(AccessOf(keys, "old"), "UNAUTHENTICATED");
  EXPECT_TRUE(keys.Authenticate("Bearer new").value()->limited());
  EXPECT_EQ(AccessOf(keys, "root"), "admin");
}

TEST_F(KeysOnDisk, KeyInTwoSourcesIsRefused) {
  const std::filesystem::path lone = scratch_.path() / "lone";
  std::ofstream(lone) << "s3cret";
  Save("s3cret read-only");
  for (const KeySources& sources : {KeySources{.api_key = "s3cret", .keys_file = path_},
                                    KeySources{.api_key_file = lone, .keys_file = path_},
                                    KeySources{.api_key = "s3cret", .api_key_file = lone}}) {
    EXPECT_THAT(KeyFiles::Open(sources).status().ToString(),
                testing::AllOf(HasSubstr("shares a key"), testing::Not(HasSubstr("s3cret"))));
  }
  Save("reader read-only");
  const auto files = KeyFiles::Open({.api_key_file = lone, .keys_file = path_}).value();
  std::ofstream(lone) << "reader";
  files->Refresh();
  files->Refresh();
  Save("");
  files->Refresh();
  files->Refresh();
  EXPECT_EQ(AccessOf(files->keyring(), "reader"), "UNAUTHENTICATED");
}

TEST_F(KeysOnDisk, BrokenFileKeepsItsKeysAndEmptyFileHasNone) {
  Save("k admin");
  const auto files = KeyFiles::Open({.keys_file = path_}).value();
  const auto settled_access = [&] {
    files->Refresh();
    files->Refresh();
    return AccessOf(files->keyring(), "k");
  };
  Save("k admn");
  EXPECT_EQ(settled_access(), "admin");
  std::filesystem::remove(path_);
  EXPECT_EQ(settled_access(), "admin");
  Save("");
  EXPECT_EQ(settled_access(), "UNAUTHENTICATED");
}

}  // namespace
}  // namespace sixhop::server
