#include "client/supervisor/auto_tuner.h"

#include <mutex>

#include "core/base/durations.h"
#include "tests/client/supervisor/fake_daemon.h"

namespace hone::supervisor {
namespace {

class AutoTunerTest : public RunSessionTest {
 protected:
  // Announces a launch, and has the tuner decide about it.
  LaunchSlot& Launch(const LaunchSlot& kernel, uint64_t global_size = 1024) {
    LaunchSlot& slot = AddLaunch(kernel, global_size);
    tuner_.Poll();
    return slot;
  }

  std::mutex connecting_;  // A test holds this to make the daemon hang.
  AutoTuner tuner_{*supervisor_, OpenHome(), [this] {
                     const std::scoped_lock lock(connecting_);
                     return Connect();
                   }};
};

TEST_F(AutoTunerTest, WatchesANewLaunchAndLeavesNoTraceOfAColdOne) {
  LaunchSlot& slot = Launch(AddKernel("add"));
  EXPECT_EQ(slot.stage, SlotStage::kWatched);
  slot.launch_count = 3;
  EXPECT_THAT(tuner_.Finish().launches(), IsEmpty());
  EXPECT_FALSE(store_.Find(WorkloadName(slot)));
  EXPECT_EQ(connect_count_, 0);
}

TEST_F(AutoTunerTest, LeavesAloneWhatItCannotSafelyTuneAndSaysWhy) {
  LaunchSlot& kernel = AddKernel("add");
  const std::array slots = {&Launch(AddKernel("group", "y[0] = get_local_id(0);")),
                            &Launch(kernel, 4099), &kernel};
  int64_t launch_count = 3;
  for (LaunchSlot* slot : slots) {
    EXPECT_EQ(slot->stage, SlotStage::kCountOnly);
    slot->launch_count = launch_count--;
  }
  const v1::RunReport report = tuner_.Finish();
  ASSERT_EQ(report.launches_size(), 3);
  EXPECT_THAT(report.launches(0).detail(), HasSubstr("it uses get_local_id"));
  EXPECT_THAT(report.launches(1).detail(), HasSubstr("no work-group size but 1 divides"));
  EXPECT_THAT(report.launches(2).detail(), HasSubstr("only its first 256 global sizes"));
}

TEST_F(AutoTunerTest, NotesAHotLaunchThatItCouldNotCapture) {
  LaunchSlot& slot = Launch(AddKernel("add"));
  slot.launch_count = 1000;
  EXPECT_EQ(tuner_.Finish().launches(0).state(), v1::LAUNCH_STATE_NOTED);
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_NOTED);
}

TEST_F(AutoTunerTest, CapturesANotedLaunchAtOnceAndRegistersItBeforeEnding) {
  LaunchSlot& slot = AddLaunch(AddKernel("add"));
  store_.Put(WorkloadName(slot), {.state = v1::LAUNCH_STATE_NOTED});
  tuner_.Poll();
  EXPECT_EQ(slot.stage, SlotStage::kCapturing);
  Capture(slot);
  tuner_.Poll();
  const v1::WatchedLaunch row = tuner_.Finish().launches(0);
  EXPECT_EQ(row.state(), v1::LAUNCH_STATE_TUNING);
  EXPECT_EQ(row.workload(), WorkloadName(slot));
}

TEST_F(AutoTunerTest, AppliesAStoredWinnerWithoutADaemonAndReportsTheTimeSaved) {
  LaunchSlot& slot = AddRegistered(kStoredWinner);
  tuner_.Poll();
  ASSERT_TRUE(supervisor_->session().AwaitDecision(slot, std::chrono::seconds(60)));
  EXPECT_EQ(Applied(slot), 32);
  slot.launch_count = slot.tuned_count = 50;
  const v1::RunReport report = tuner_.Finish();
  EXPECT_THAT(report.launches(0).local_size(), ElementsAre(32));
  EXPECT_EQ(FromProto(report.time_saved()), absl::Microseconds(50));
  EXPECT_EQ(connect_count_, 0);
}

TEST_F(AutoTunerTest, WaitsOnlyOnceForADaemonThatHangs) {
  const std::scoped_lock hang(connecting_);
  const LaunchSlot& first = AddRegistered({.state = v1::LAUNCH_STATE_TUNING});
  tuner_.Poll();
  Advance(absl::Milliseconds(2999));
  tuner_.Poll();
  EXPECT_EQ(first.stage, SlotStage::kUndecided);
  Advance(absl::Milliseconds(1));
  tuner_.Poll();
  EXPECT_EQ(first.stage, SlotStage::kCountOnly);
  const LaunchSlot& second = AddRegistered(kStoredWinner, "other");
  tuner_.Poll();
  EXPECT_EQ(second.stage, SlotStage::kCountOnly);
  EXPECT_EQ(Applied(second), 32);
}

TEST_F(AutoTunerTest, StopsCapturingAtTheRunsDiskBudget) {
  const LaunchSlot& kernel = AddKernel("add");
  LaunchSlot& large = Launch(kernel, 1024);
  const LaunchSlot& watched = Launch(kernel, 512);
  Capture(large);
  large.best_capture_bytes = 4 * kCaptureLimitBytes;
  tuner_.Poll();
  EXPECT_EQ(watched.stage, SlotStage::kCountOnly);
  EXPECT_EQ(Launch(kernel, 256).stage, SlotStage::kCountOnly);
}

}  // namespace
}  // namespace hone::supervisor
