// The parts of the stored format that the engine defines, against fixed bytes.
#include "absl/strings/escaping.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class StoredFormatTest : public EngineFixture {
 protected:
  StoredFormatTest() {
    tiny_.Put({{"a", {1}, R"({"n":1})"}, {"b", {2}}, {"c", {1}}, {"bare"}});
    tiny_.WaitIndexed();
    engine_.Restart(Stop::kClose);
  }

  Ids Chunks(Cache cache) {
    Ids chunks;
    Must(store_.ReadCache(store_.ShardOf("tiny"), cache, [&](std::string_view chunk) {
      chunks.push_back(absl::BytesToHexString({chunk.data(), chunk.size()}));
      return absl::OkStatus();
    }));
    return chunks;
  }

  CheckedCollection tiny_{engine_, {"tiny", 1, Metric::kL2, {.graph_threshold = 0}}};
};

TEST_F(StoredFormatTest, State) {
  const ShardState state = Must(store_.Snapshot(store_.ShardOf("tiny"))->ReadState());
  EXPECT_EQ(
      state,
      (ShardState{.position = 1, .last_version = 4, .row_count = 4, .digest = 0x5d4425ac0df80104}));
}

TEST_F(StoredFormatTest, Graph) {
  // clang-format off
  const std::string header = "01000000" "01000000" "10000000" "03000000" "706f687869730000"
                             "0000000000000000" "0000000000000000" "00000000";
  const std::string slots = "01" "00" "0100000000000000" "00" "01" "03000000"
                            "01" "00" "0200000000000000" "00" "01" "00000000"
                            "02" "00" "0300000000000000" "00000000";
  // clang-format on
  EXPECT_EQ(Chunks(Cache::kGraph), (Ids{header, slots}));
}

TEST_F(StoredFormatTest, ANodeMarkedForRepairIsRelinkedAfterARestart) {
  tiny_.WaitIndexed();
  EXPECT_EQ(tiny_.info().link_distance_count, 0);
  Ids chunks = Chunks(Cache::kGraph);
  chunks[1].replace(20, 2, "01");
  chunks.emplace_back();
  engine_.Shut(Stop::kAbandon);
  Must(store_.WriteCache(store_.ShardOf("tiny"), Cache::kGraph, [&, next = 0]() mutable {
    return absl::HexStringToBytes(chunks[next++]);
  }));
  engine_.Start(store_);
  tiny_.WaitIndexed();
  EXPECT_GT(tiny_.info().link_distance_count, 0);
}

TEST_F(StoredFormatTest, IndexedFields) {
  Must(tiny_.handle().Count(R"({"n":1})"));
  tiny_.WaitIndexed();
  EXPECT_EQ(Chunks(Cache::kIndexedFields), Ids{"016e"});
}

}  // namespace
}  // namespace sixhop::test
