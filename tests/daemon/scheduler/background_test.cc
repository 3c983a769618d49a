#include <thread>

#include "tests/daemon/scheduler/rig.h"

namespace hone {
namespace {

using Background = Rig;

TEST_F(Background, AMissIsCheckedThenSearchedInGrowingTurns) {
  EXPECT_FALSE(Ask(1000).best.checked());
  Ask(1000);
  Drain();
  EXPECT_EQ(Ask(1000).best.params().at("WG"), "19");
  EXPECT_THAT(opened_, ElementsAre(1000, 1000, 1000));
  const std::vector<v1::ArchivedPromotion> history =
      Must(results_.Promotions(StudyAt(1000)->key()));
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history[1].promotion().origin(), v1::JOB_ORIGIN_MISS);
  EXPECT_EQ(Jobs(true).size(), 1);
}

TEST_F(Background, ASizeInATunedBucketIsOnlyChecked) {
  Ask(1024);
  Drain();
  Ask(1000);
  Drain();
  const Answer answer = Ask(1000);
  EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_NEIGHBOR);
  EXPECT_TRUE(answer.best.checked());
  EXPECT_TRUE(Jobs().empty());
  EXPECT_EQ(Must(results_.Trials(StudyAt(1000)->key(), Samples::kWithout)).size(), 2);
}

TEST_F(Background, AFloodOfSizesMakesOneJobForEachBucket) {
  Rng rng(1);
  for (int k = 0; k < 300; ++k) Ask(1000 + static_cast<int64_t>(rng() % 99000));
  EXPECT_LE(Jobs(true).size(), 8);
  for (const v1::Job& job : Jobs()) EXPECT_LE(job.pending_check_count(), QueuedJob::kMostWishes);
}

TEST_F(Background, TheMostTimeAtStakeGoesFirst) {
  Submit(1, /*detach=*/true);
  AwaitBlocked();
  Ask(100, absl::Seconds(3));
  Ask(10000, absl::Seconds(4));
  for (int call = 0; call < 5; ++call) Ask(1000, absl::Seconds(1));
  Drain();
  opened_.resize(5);
  EXPECT_THAT(opened_, ElementsAre(1, 1000, 10000, 100, 1000));
}

TEST_F(Background, AFullQueueDropsTheJobWithTheLeastAtStake) {
  Submit(1, /*detach=*/true);
  AwaitBlocked();
  Demand demand(*StudyAt(1000), true, true);
  for (int k = 0; k < 200; ++k) {
    demand.bucket = absl::StrCat(k);
    scheduler_->Want(demand, absl::Seconds(k * 37 % 200));
  }
  const std::vector<v1::Job> jobs = Jobs();
  ASSERT_EQ(jobs.size(), 1 + JobQueue::kMostBackground);
  EXPECT_EQ(jobs[1].time_at_stake().seconds(), 199);
  EXPECT_EQ(jobs.back().time_at_stake().seconds(), 200 - JobQueue::kMostBackground);
}

TEST_F(Background, ARequestAndThenACheckPreemptASearchWhichLosesNothing) {
  Ask(1000);
  Allow(20);
  AwaitBlocked();
  Ask(9);
  Submit(1, /*detach=*/true);
  Drain();
  opened_.resize(4);
  EXPECT_THAT(opened_, ElementsAre(1000, 1000, 1, 9));
  EXPECT_EQ(Ask(1000).best.params().at("WG"), "19");
}

TEST_F(Background, ChecksThatKeptNoSearchWaitingDoNotDelayLaterOnes) {
  Ask(1024);
  Drain();
  for (int n = 1000; n <= 1000 + JobQueue::kMostChecksInARow; ++n) {
    Ask(n);
    Drain();
  }
  Change([&] { allowed_ = 22, opened_.clear(); });
  Ask(9);
  AwaitBlocked();
  Ask(990);
  Drain();
  opened_.resize(3);
  EXPECT_THAT(opened_, ElementsAre(9, 9, 990));
}

TEST_F(Background, GivesWayToAStrangerAndFreesTheDeviceButARequestDoesNot) {
  Restart(/*idle_time=*/absl::ZeroDuration());
  shared_ = true;
  Allow(INT32_MAX);
  Ask(1000);
  Await([&] { return releases_ > 0; });
  Ticket ticket = Submit(1);
  const v1::PerformanceProfile profile = Must(Finish(ticket)).best().profile();
  EXPECT_EQ(profile.shared_sample_count(), profile.sample_count());
  Change([&] { EXPECT_THAT(opened_, ElementsAre(1)); });
  shared_ = false;
  Drain();
  EXPECT_EQ(Ask(1000).best.provenance(), v1::PROVENANCE_TUNED);
}

TEST_F(Background, AFailedStudyRestsAndACancelledBucketIsOnlyChecked) {
  Ask(1000);
  Must(scheduler_->Cancel(Jobs()[0].id()));
  broken_ = true;
  Ask(9);
  Drain();
  broken_ = false;
  Ask(9);
  Ask(1001);
  Drain();
  EXPECT_TRUE(Ask(1001).best.checked());
  EXPECT_EQ(Ask(1001).best.provenance(), v1::PROVENANCE_DEFAULT);
  const std::vector<v1::Job> jobs = Jobs(true);
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[1].state(), v1::JOB_STATE_FAILED);
  EXPECT_EQ(jobs[1].detail(), "the reference failed");
}

TEST_F(Background, ResumesAfterARestart) {
  Ask(1000);
  Allow(20);
  AwaitBlocked();
  Restart();
  Drain();
  EXPECT_EQ(Jobs(true).size(), 1);
  EXPECT_EQ(Must(FindBest(results_, *StudyAt(1000))).params().at("WG"), "19");
}

TEST_F(Background, ManyCallersAtOnceLeaveEveryJobEnded) {
  Allow(INT32_MAX);
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([this, caller] {
      Rng rng(caller);
      for (int k = 0; k < 12; ++k) {
        const auto n = static_cast<int64_t>(1 + rng() % 40);
        Ask(n);
        const Demand demand(*StudyAt(n), false, false);
        if (k % 6 == 0 && scheduler_->MayRetune(demand)) scheduler_->Retune(demand);
        if (k % 3 == 0) Submit(n, k % 2 == 0, caller % 2);
        if (const auto jobs = Jobs(); k % 4 == 0 && !jobs.empty())
          Must(scheduler_->Cancel(jobs[0].id()));
      }
    });
  }
  callers.clear();
  Drain();
  for (const v1::Job& job : Jobs(true)) {
    EXPECT_THAT(job.state(), testing::AnyOf(v1::JOB_STATE_DONE, v1::JOB_STATE_CANCELLED))
        << job.detail();
  }
}

TEST(Allowance, KeepsToItsShareBeyondItsSavings) {
  absl::Time now = absl::UnixEpoch();
  Allowance allowance(0.04, now);
  now += absl::Hours(5);
  const absl::Time start = now;
  absl::Duration taken;
  absl::Duration before_first_pause;
  while (now - start < absl::Minutes(10)) {
    now += absl::Milliseconds(7);
    taken += absl::Milliseconds(7);
    if (now - start == taken) before_first_pause = taken;
    now = allowance.Spend(absl::Milliseconds(7), now);
  }
  EXPECT_NEAR(absl::ToDoubleSeconds(before_first_pause), 5, 0.05);
  EXPECT_NEAR(absl::ToDoubleSeconds(taken), 0.04 * 720, 0.1);
}

}  // namespace
}  // namespace hone
