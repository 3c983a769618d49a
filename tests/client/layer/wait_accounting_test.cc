#include "client/layer/wait_accounting.h"

#include "gtest/gtest.h"

namespace hone::layer {
namespace {

using std::chrono::milliseconds;

constexpr const char* kQueue = "one";
constexpr const char* kOtherQueue = "other";

class WaitAccountingTest : public testing::Test {
 protected:
  void Launch(LaunchSlot& slot, int count) {
    for (int k = 0; k < count; ++k) {
      ++slot.launch_count;
      accounting_.NoteLaunch(kQueue, &slot);
    }
  }

  WaitAccounting accounting_;
  LaunchSlot slow_{.stage = SlotStage::kWatched};
  LaunchSlot quick_{.stage = SlotStage::kWatched};
};

TEST_F(WaitAccountingTest, FindsTheKernelThatTheProgramWaitsFor) {
  for (int step = 1; step <= 6; ++step) {
    EXPECT_FALSE(IsHot(slow_));
    Launch(slow_, 1);
    accounting_.NoteWait(kQueue, milliseconds(10));
    Launch(quick_, 1);
    accounting_.NoteWait(kQueue, milliseconds(1));
  }
  EXPECT_TRUE(IsHot(slow_));
  EXPECT_FALSE(IsHot(quick_));
}

TEST_F(WaitAccountingTest, ChargesNothingForAFirstLaunchOrAWaitThatFollowsNone) {
  Launch(quick_, 1);
  accounting_.NoteWait(kQueue, milliseconds(900));
  Launch(quick_, 1);
  accounting_.NoteWait(kQueue, milliseconds(1));
  accounting_.NoteWait(kQueue, milliseconds(900));
  EXPECT_EQ(quick_.time_ns, 1'000'000);
}

TEST_F(WaitAccountingTest, IgnoresABriefWaitOnAnotherQueueButNotALongOne) {
  Launch(slow_, 2);
  accounting_.NoteWait(kOtherQueue, milliseconds(0));
  accounting_.NoteWait(kOtherQueue, milliseconds(20));
  accounting_.NoteWait(kQueue, milliseconds(900));
  EXPECT_EQ(slow_.time_ns, 10'000'000);
}

TEST_F(WaitAccountingTest, SharesAWaitWithTheLaunchesThatAreNotWatched) {
  quick_.stage = SlotStage::kCountOnly;
  accounting_.NoteLaunch(kQueue, nullptr);
  Launch(quick_, 4);
  Launch(slow_, 5);
  accounting_.NoteWait(kQueue, milliseconds(100));
  EXPECT_EQ(slow_.time_ns, 40'000'000);
  EXPECT_EQ(quick_.time_ns, 0);
}

}  // namespace
}  // namespace hone::layer
