#include "server/room.h"

#include <gmock/gmock.h>

#include <fstream>
#include <vector>

#include "core/base/control_groups.h"
#include "tests/server/served_fixture.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {
namespace {

using testing::StartsWith;

TEST(TrimSchedule, IsDueOnceAfterMemoryHasMovedAndSettled) {
  server::TrimSchedule schedule;
  std::vector<bool> due;
  for (const uint64_t mebibytes : {5, 5, 100, 200, 200, 200, 205, 205, 120, 120, 120}) {
    due.push_back(schedule.IsDue(mebibytes << 20));
  }
  EXPECT_THAT(due, testing::ElementsAre(false, false, false, false, true, false, false, false,
                                        false, true, false));
}

class ControlGroups : public testing::Test {
 protected:
  void Put(const std::string& name, const std::string& text) {
    const std::filesystem::path path = root_.path() / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  uint64_t Limit() const { return GroupMemoryBytes(root_.path()); }
  uint64_t Cores() const { return GroupCores(root_.path()); }

  ScratchFolder root_;
};

TEST_F(ControlGroups, TheLeastLimitOnThePathHolds) {
  EXPECT_GT(server::DefaultMemoryBudgetBytes(), server::UsedMemoryBytes());
  Put("proc/self/cgroup", "0::/system.slice/sixhop.service\n");
  Put("sys/fs/cgroup/system.slice/sixhop.service/memory.max", "max\n");
  EXPECT_EQ(Limit(), UINT64_MAX);
  Put("sys/fs/cgroup/system.slice/memory.max", "3000\n");
  EXPECT_EQ(Limit(), 3'000);
  Put("sys/fs/cgroup/memory.max", "2000\n");
  EXPECT_EQ(Limit(), 2'000);
}

TEST_F(ControlGroups, VersionOneInAContainerShowsOnlyTheTopGroup) {
  Put("proc/self/cgroup", "5:cpu:/docker/1\n4:memory:/docker/1\n0::/\n");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  EXPECT_EQ(Limit(), 5'000);
}

TEST_F(ControlGroups, AQuotaIsRoundedUpToWholeCores) {
  Put("proc/self/cgroup", "0::/pod/server\n");
  Put("sys/fs/cgroup/pod/server/cpu.max", "max 100000\n");
  EXPECT_EQ(Cores(), UINT64_MAX);
  Put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(Cores(), 3);
  Put("sys/fs/cgroup/pod/server/cpu.max", "1000 100000\n");
  EXPECT_EQ(Cores(), 1);
}

TEST_F(ControlGroups, VersionOneKeepsTheQuotaInTwoFiles) {
  Put("proc/self/cgroup", "6:cpuset:/\n5:cpu,cpuacct:/docker/1\n");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(Cores(), UINT64_MAX);
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(Cores(), 4);
}

class NoRoom : public ServedFixture {
 protected:
  void ExpectOnlyGrowthRefused(const server::RoomLimits& room, const std::string& reason) {
    Serve({.room = room});
    const auto refused = StartsWith("RESOURCE_EXHAUSTED: " + reason);
    const std::string remove = "collection: 'c' operations { delete { ids: 'b' } } ";
    EXPECT_THAT(Call(kUpsert, "collection: 'c' points { id: 'p' }"), refused);
    EXPECT_THAT(Call(kUpdatePayload, "collection: 'c' ids: 'a' patch: '{}'"), refused);
    EXPECT_THAT(Call(kBatch, remove + "operations { upsert { points { id: 'p' } } }"), refused);
    EXPECT_THAT(Call(kCreate, "name: 'd' dimension: 2 metric: METRIC_L2"), refused);
    EXPECT_THAT(Call(kRebuild, "name: 'c'"), refused);

    EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
    EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a'"), StartsWith("hits"));
    EXPECT_EQ(Call(kDelete, "collection: 'c' ids: 'a'"), "changed: 1");
    EXPECT_EQ(Call(kBatch, remove), "changed: 1");
    EXPECT_EQ(Call(kDrop, "name: 'c'"), "");
  }
};

TEST_F(NoRoom, ChangeOrJoinThatWouldPassTheBudgetIsRefused) {
  server_.reset();
  engine_.reset();
  EngineOptions options;
  options.spare_memory_bytes = [] { return 0; };
  engine_ = Engine::Open(store_, options).value();
  Serve();
  const auto refused = StartsWith("RESOURCE_EXHAUSTED: memory is nearly full");
  EXPECT_THAT(Call(kUpdate, "name: 'c' options { lsh: true }"), refused);
  EXPECT_TRUE(engine_->Update("c", {.memory = Memory::kCompact}).ok());
  EXPECT_THAT(engine_->Update("c", {.memory = Memory::kResident}).status().ToString(), refused);
  EXPECT_EQ(store_.ReadCatalog().value().collections.at(0).config.options,
            CollectionOptions{.memory = Memory::kCompact});
  EXPECT_THAT(Call("sixhop.v1.SearchService.FindDuplicates", "collection: 'c' max_distance: 1"),
              refused);
}

TEST_F(NoRoom, InMemory) {
  ExpectOnlyGrowthRefused({.memory_budget_bytes = 1}, "memory is nearly full");
  EXPECT_THAT(server_->Statistics().refusals, testing::ElementsAre(0, 5, 0));
}

TEST_F(NoRoom, OnDisk) {
  const ScratchFolder folder;
  ExpectOnlyGrowthRefused({.min_free_disk_bytes = uint64_t{1} << 60, .data_dir = folder.path()},
                          "the disk is nearly full");
  EXPECT_THAT(server_->Statistics().refusals, testing::ElementsAre(0, 0, 5));
}

}  // namespace
}  // namespace sixhop::test
