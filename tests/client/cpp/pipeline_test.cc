#include "client/cpp/pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

namespace sixhop::client {
namespace {

TEST(PipelineTest, OverlapsWritesOfDifferentIds) {
  const std::vector<PointView> points = {{"a"}, {"b"}, {"c"}};
  std::latch all_running(3);
  Pipeline pipeline(3);
  for (const PointView& point : points) {
    const auto write = [&] {
      all_running.arrive_and_wait();
      return absl::OkStatus();
    };
    ASSERT_TRUE(pipeline.Start({&point, 1}, write).ok());
  }
  EXPECT_TRUE(pipeline.Drain().ok());
}

TEST(PipelineTest, WriteWaitsForAnEarlierOneWithItsId) {
  const std::vector<std::vector<PointView>> writes = {{{"a"}, {"b"}}, {{"c"}}, {{"d"}, {"b"}}};
  std::atomic<int> last_writer_of_b = -1;
  Pipeline pipeline(3);
  for (int i = 0; i < 3; ++i) {
    const auto write = [&, i] {
      if (i == 0) std::this_thread::sleep_for(std::chrono::milliseconds(50));
      if (i != 1) last_writer_of_b = i;
      return absl::OkStatus();
    };
    ASSERT_TRUE(pipeline.Start(writes[i], write).ok());
  }
  EXPECT_TRUE(pipeline.Drain().ok());
  EXPECT_EQ(last_writer_of_b, 2);
}

TEST(PipelineTest, ReportsTheEarliestFailureAndStartsNoMore) {
  std::latch second_failed(1);
  Pipeline pipeline(2);
  const auto first = [&] {
    second_failed.wait();
    return absl::InvalidArgumentError("first");
  };
  const auto second = [&] {
    second_failed.count_down();
    return absl::InvalidArgumentError("second");
  };
  const auto third = [] {
    ADD_FAILURE() << "it started after a failure";
    return absl::OkStatus();
  };
  ASSERT_TRUE(pipeline.Start({}, first).ok());
  ASSERT_TRUE(pipeline.Start({}, second).ok());
  EXPECT_EQ(pipeline.Start({}, third), absl::InvalidArgumentError("first"));
}

TEST(FirstRequestTest, TakesAPointThatIsTooLargeAlone) {
  const std::string payload(1000, ' ');
  const std::vector<PointView> points = {{"a", {}, payload}, {"b"}, {"c"}};
  EXPECT_EQ(FirstRequest(points, 500).size(), 1);
  EXPECT_EQ(FirstRequest(std::span(points).subspan(1), 500).size(), 2);
}

}  // namespace
}  // namespace sixhop::client
