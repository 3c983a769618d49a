#include "client/layer/backlog.h"

#include "gtest/gtest.h"

namespace hone::layer {
namespace {

using std::chrono::milliseconds;

constexpr const char* kQueue = "one";
constexpr const char* kOtherQueue = "other";

class BacklogTest : public testing::Test {
 protected:
  void Launch(Site& site, int count) {
    for (int k = 0; k < count; ++k) {
      ++site.launch_count;
      backlog_.Add(kQueue, &site);
    }
  }

  Backlog backlog_;
  Site slow_{.stage = Stage::kWatched};
  Site quick_{.stage = Stage::kWatched};
};

TEST_F(BacklogTest, FindsTheKernelThatTheProgramWaitsFor) {
  for (int step = 1; step <= 6; ++step) {
    EXPECT_FALSE(IsHot(slow_));
    Launch(slow_, 1);
    backlog_.Charge(kQueue, milliseconds(10));
    Launch(quick_, 1);
    backlog_.Charge(kQueue, milliseconds(1));
  }
  EXPECT_TRUE(IsHot(slow_));
  EXPECT_FALSE(IsHot(quick_));
}

TEST_F(BacklogTest, ChargesNothingForAFirstLaunchOrAWaitThatFollowsNone) {
  Launch(quick_, 1);
  backlog_.Charge(kQueue, milliseconds(900));
  Launch(quick_, 1);
  backlog_.Charge(kQueue, milliseconds(1));
  backlog_.Charge(kQueue, milliseconds(900));
  EXPECT_EQ(quick_.time_ns, 1'000'000);
}

TEST_F(BacklogTest, OutlastsAWaitOnAnIdleQueueButNotOnOneThatDependsOnIt) {
  Launch(slow_, 2);
  backlog_.Charge(kOtherQueue, milliseconds(0));
  backlog_.Charge(kOtherQueue, milliseconds(20));
  backlog_.Charge(kQueue, milliseconds(900));
  EXPECT_EQ(slow_.time_ns, 10'000'000);
}

TEST_F(BacklogTest, SharesAWaitWithTheLaunchesThatAreNotWatched) {
  quick_.stage = Stage::kCounted;
  backlog_.Add(kQueue, nullptr);
  Launch(quick_, 4);
  Launch(slow_, 5);
  backlog_.Charge(kQueue, milliseconds(100));
  EXPECT_EQ(slow_.time_ns, 40'000'000);
  EXPECT_EQ(quick_.time_ns, 0);
}

}  // namespace
}  // namespace hone::layer
