#include "client/layer/backlog.h"

#include "gtest/gtest.h"

namespace hone::layer {
namespace {

using std::chrono::milliseconds;

class BacklogTest : public testing::Test {
 protected:
  void Launch(Site& site, int count) {
    for (int k = 0; k < count; ++k) {
      ++site.launch_count;
      backlog_.Add(&site);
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
    backlog_.Charge(milliseconds(10));
    Launch(quick_, 1);
    backlog_.Charge(milliseconds(1));
  }
  EXPECT_TRUE(IsHot(slow_));
  EXPECT_FALSE(IsHot(quick_));
}

TEST_F(BacklogTest, ChargesNothingForAFirstLaunchOrAWaitThatFollowsNone) {
  Launch(quick_, 1);
  backlog_.Charge(milliseconds(900));
  Launch(quick_, 1);
  backlog_.Charge(milliseconds(1));
  backlog_.Charge(milliseconds(900));
  EXPECT_EQ(quick_.time_ns, 1'000'000);
}

TEST_F(BacklogTest, SharesAWaitWithTheLaunchesThatAreNotWatched) {
  quick_.stage = Stage::kCounted;
  backlog_.Add(nullptr);
  Launch(quick_, 4);
  Launch(slow_, 5);
  backlog_.Charge(milliseconds(100));
  EXPECT_EQ(slow_.time_ns, 40'000'000);
  EXPECT_EQ(quick_.time_ns, 0);
}

}  // namespace
}  // namespace hone::layer
