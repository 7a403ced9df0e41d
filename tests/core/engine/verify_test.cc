#include "core/engine/verify.h"

#include <gmock/gmock.h>

#include "core/engine/shard.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class VerifyTest : public EngineFixture {
 protected:
  VerifyTest() {
    Fill(300);
    docs_.Put({{"bare"}});
    Must(docs_.handle().Count(Field("t", 1)));
    docs_.WaitIndexed();
  }

  Ids Problems() { return Must(Verify(docs_.handle())).problems; }

  // Changes memory as a fault would, for the point with id "7".
  void Spoil(const std::function<void(Contents&, const Graph&, Slot)>& edit) {
    Shard& shard = docs_.handle().shard();
    Must(shard.BetweenSteps({}, [&] {
      ShardMemory& memory = shard.memory();
      const std::lock_guard lock(memory.index_mutex);
      edit(memory.contents(), memory.view()->graph, memory.contents().ids.Find("7"));
      return absl::OkStatus();
    }));
  }
};

TEST_F(VerifyTest, CountsWhatItChecked) {
  const Verification result = Must(Verify(docs_.handle()));
  EXPECT_THAT(result.problems, IsEmpty());
  EXPECT_EQ(result.point_count, 301);
  EXPECT_EQ(result.linked_count, 300);
  EXPECT_EQ(result.field_index_count, 1);
}

TEST_F(VerifyTest, WritesMeanwhileAreNoProblem) {
  auto writing = InBackground([&] {
    for (size_t round = 0; round < 40; ++round) {
      docs_.Put(MakePoints(Queries(30), round * 7, [&](size_t) { return Field("t", round); }));
      docs_.Remove(IdRange(round * 5, round * 5 + 10));
    }
  });
  do {
    ASSERT_THAT(Problems(), IsEmpty());
  } while (writing.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  writing.get();
  docs_.WaitIndexed();
  EXPECT_THAT(Problems(), IsEmpty());
}

TEST_F(VerifyTest, FindsALostRowBeforeAndAfterARestart) {
  store_.LoseRow(store_.ShardOf("docs"), "7");
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("300 rows, but 301 were written; the collection "
                                                "will not load after a restart")));
  engine_.Restart(Stop::kAbandon);
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("drop it, and restore it from a backup")));
}

TEST_F(VerifyTest, FindsADamagedStoredGraph) {
  engine_.Restart(Stop::kClose);
  docs_.WaitIndexed();
  store_.DamageCache(store_.ShardOf("docs"), Cache::kGraph);
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("the stored graph")));
}

TEST_F(VerifyTest, FindsAVectorThatChangedInMemory) {
  Spoil([&](Contents& contents, const Graph&, Slot slot) {
    contents.vectors.Put(slot, Queries(1)[0]);
  });
  EXPECT_THAT(Problems(),
              ElementsAre(HasSubstr("from the disk for 1 of the points, such as \"7\"")));
}

TEST_F(VerifyTest, FindsAWrongFieldIndex) {
  for (const char* payload : {R"({"t":8})", R"({"t":[7,8]})", "{}"}) {
    Spoil([&](Contents& contents, const Graph&, Slot slot) { contents.fields.Set(slot, payload); });
    EXPECT_THAT(Problems(), ElementsAre(HasSubstr("the index of field \"t\" is wrong for 1")));
  }
}

TEST_F(VerifyTest, FindsWrongLinks) {
  Spoil([](Contents&, const Graph& graph, Slot slot) { graph.RemoveNode(slot); });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("the graph has wrong links")));
}

TEST_F(VerifyTest, FindsPointsThatNoSearchReaches) {
  Spoil([](Contents&, const Graph& graph, Slot) {
    for (Slot slot = 0; slot < graph.size(); ++slot) graph.links(slot, 0).Assign({});
  });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("no path in the graph leads to")));
}

}  // namespace
}  // namespace sixhop::test
