#include "core/vectors/originals.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace sixhop {
namespace {

// The path by which this process reaches its open file in the folder.
std::filesystem::path OpenFileIn(const std::string& folder) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::filesystem::read_symlink(entry).string().starts_with(folder)) return entry;
  }
  return {};
}

TEST(OriginalsTest, AFileLeavesNoNameAndNeverServesDamage) {
  std::string folder = testing::TempDir() + "originals-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  Originals originals = Originals::Create(3, Memory::kCompact, folder).value();
  EXPECT_TRUE(std::filesystem::remove(folder));
  ASSERT_TRUE(originals.Grow(2).ok());
  const std::vector<float> vector = {1, -0.0F, 3e-40F};
  originals.Put(0, vector);
  std::vector<float> buffer;
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(originals.Get(0, buffer)),
                                 std::as_bytes(std::span(vector))));
  EXPECT_EQ(originals.Peek(1)[0], 0);
  originals.Put(1, vector);
  EXPECT_EQ(originals.Peek(1)[0], 1);
  EXPECT_TRUE(originals.status().ok());

  std::fstream(OpenFileIn(folder), std::ios::in | std::ios::out).put('x');
  EXPECT_EQ(originals.Get(0, buffer)[0], 0);
  EXPECT_TRUE(absl::IsDataLoss(originals.status()));
  EXPECT_FALSE(Originals::Create(3, Memory::kCompact, folder).ok());
}

}  // namespace
}  // namespace sixhop
