#include "tests/daemon/scheduler/fixture.h"

namespace hone {
namespace {

class Cards : public SchedulerFixture {
 protected:
  // Waits until a background job on the device has its card, but may not use it.
  void AwaitPaused(int device_index) {
    const StudyNeeds unrelated(*StudyAt(77, device_index), false, false);
    const auto is_running_here = [&](const v1::Job& job) {
      return job.state() == v1::JOB_STATE_RUNNING &&
             job.study().device() == unrelated.selector.device();
    };
    while (std::ranges::none_of(Jobs(), is_running_here) || !scheduler_->MayRetune(unrelated)) {
      std::this_thread::yield();
    }
  }
};

TEST_F(Cards, TwoDevicesOfOneCardTakeTurnsWhileAnotherCardWorksBesideThem) {
  Submit(1, /*detach=*/true, kFirstPlatform);
  JobFollower second = Submit(2, /*detach=*/false, kSecondPlatform);
  EXPECT_EQ(second.jobs_ahead(), 1);
  Submit(3, /*detach=*/true, 0);
  AwaitBlocked(2);
  Change([&] { EXPECT_THAT(provided_devices_, ElementsAre(0, kFirstPlatform)); });
  FinishAllJobs();
  EXPECT_EQ(Must(Finish(second)).job().new_trial_count(), 10);
  Change([&] { EXPECT_THAT(provided_devices_, ElementsAre(0, kSecondPlatform)); });
}

TEST_F(Cards, ARequestPreemptsBackgroundWorkOnItsCardsOtherDevice) {
  Query(1000, absl::Seconds(1), kFirstPlatform);
  AllowLaunches(20);
  AwaitBlocked();
  EXPECT_FALSE(scheduler_->MayRetune(StudyNeeds(*StudyAt(9, kSecondPlatform), false, false)));
  Submit(1, /*detach=*/true, kSecondPlatform);
  FinishAllJobs();
  opened_.resize(4);
  EXPECT_THAT(opened_, ElementsAre(1000, 1000, 1, 1000));
}

TEST_F(Cards, TheBackgroundShareIsTheCards) {
  // At this share, one launch uses up a day's allowance.
  Restart(absl::Seconds(30), /*background_share=*/1e-6);
  AllowLaunches(INT32_MAX);
  Query(1, absl::Seconds(1), kFirstPlatform);
  AwaitPaused(kFirstPlatform);
  Must(scheduler_->Cancel(Jobs()[0].id()));
  Query(2, absl::Seconds(1), kSecondPlatform);
  AwaitPaused(kSecondPlatform);
  Query(3, absl::Seconds(1), 0);
  AwaitPaused(0);
  EXPECT_THAT(opened_, ElementsAre(1, 3));
}

TEST_F(Cards, AJobThatTakesOnAQueryForAnEqualCardStaysOnItsOwn) {
  Submit(1, /*detach=*/true, 0);
  AwaitBlocked();
  Query(1000, absl::Seconds(1), 0);
  Query(1001, absl::Seconds(5), 1);
  FinishAllJobs();
  Change([&] { EXPECT_THAT(provided_devices_, ElementsAre(0)); });
  EXPECT_EQ(releases_, 0);
  EXPECT_EQ(Query(1001, absl::Seconds(1), 1).best.provenance(), v1::PROVENANCE_TUNED);
}

}  // namespace
}  // namespace hone
