#include <thread>

#include "daemon/scheduler/allowance.h"
#include "tests/daemon/scheduler/fixture.h"

namespace hone {
namespace {

using Background = SchedulerFixture;

TEST_F(Background, AMissIsCheckedThenSearchedInGrowingTurns) {
  EXPECT_FALSE(Query(1000).best.checked());
  Query(1000);
  FinishAllJobs();
  EXPECT_EQ(Query(1000).best.params().at("WG"), "19");
  EXPECT_THAT(opened_, ElementsAre(1000, 1000, 1000));
  const std::vector<v1::ArchivedPromotion> history =
      Must(results_.Promotions(StudyAt(1000)->key()));
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history[1].promotion().origin(), v1::JOB_ORIGIN_MISS);
  EXPECT_EQ(Jobs(true).size(), 1);
}

TEST_F(Background, ASizeNearATunedOneIsOnlyChecked) {
  Query(1024);
  FinishAllJobs();
  Query(1000);
  FinishAllJobs();
  const Answer answer = Query(1000);
  EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_NEIGHBOR);
  EXPECT_TRUE(answer.best.checked());
  EXPECT_TRUE(Jobs().empty());
  EXPECT_EQ(Must(results_.Trials(StudyAt(1000)->key(), Samples::kWithout)).size(), 2);
}

TEST_F(Background, ManySizesAreTunedTogetherAndEachGetsItsCheck) {
  for (int n = 100; n <= 2000; n += 100) Query(n);
  FinishAllJobs();
  for (int n = 100; n <= 2000; n += 100) {
    const Answer answer = Query(n);
    EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_SELECTED);
    EXPECT_EQ(answer.best.params().at("WG"), "19");
    EXPECT_TRUE(answer.best.checked() && answer.best.checked_in_range());
  }
  EXPECT_EQ(Jobs(true).size(), 1);

  // A size that takes much of the device gets a search of its own.
  Query(700, absl::Minutes(1));
  FinishAllJobs();
  EXPECT_EQ(Query(700).best.provenance(), v1::PROVENANCE_TUNED);
}

TEST(JobQueue, ChecksInRangeGiveWayToASearchWithLessAtStake) {
  JobQueue queue;
  const auto add = [&](absl::Duration stake) {
    auto job = std::make_shared<QueuedJob>(
        QueuedJob{{}, BackgroundWork{.searches_range = true, .stake = stake}});
    queue.Add(job);
    return job;
  };
  const std::shared_ptr<QueuedJob> large = add(absl::Minutes(1)), small = add(absl::Seconds(1));
  const JobTurn turn = queue.NextTurn();
  EXPECT_EQ(turn.queued, large);
  EXPECT_FALSE(queue.Preempts(turn));

  large->background()->has_served_range = true;
  EXPECT_TRUE(queue.Preempts(turn));
  EXPECT_EQ(queue.NextTurn().queued, small);
  small->background()->has_served_range = true;
  EXPECT_FALSE(queue.Preempts(turn));
}

TEST_F(Background, ASearchOfARangeTakesOverFromACheckUnlessClientsHaveNothingToRun) {
  for (const bool blocks_clients : {false, true}) {
    StudyNeeds needs(*StudyAt(100), /*check=*/true, /*search=*/true);
    needs.blocks_clients = blocks_clients;
    const auto job = std::make_shared<QueuedJob>(QueuedJob{{}, BackgroundWork{}});
    job->AddNeeds(needs, absl::Seconds(1));
    JobQueue queue;
    queue.Add(job);
    const JobTurn check = queue.NextTurn();
    EXPECT_FALSE(queue.Preempts(check));
    job->background()->searches_range = true;
    EXPECT_EQ(queue.Preempts(check), !blocks_clients);
  }
}

TEST_F(Background, ASearchOfClientsSizesResumesAfterARestart) {
  for (int n = 100; n <= 2000; n += 100) Query(n);
  AllowLaunches(150);
  AwaitBlocked();
  Restart();
  FinishAllJobs();
  EXPECT_TRUE(Must(FindBest(results_, *StudyAt(1500))).checked());
}

TEST_F(Background, AFloodOfSizesMakesOneBoundedJob) {
  StudyNeeds needs(*StudyAt(1000), true, true);
  Submit(1, /*detach=*/true);
  AwaitBlocked();
  for (int k = 0; k < 1100; ++k) {
    needs.study_key = absl::StrCat(k);
    scheduler_->NoteUse(needs, absl::Seconds(1));
  }
  ASSERT_EQ(Jobs().size(), 2);
  EXPECT_EQ(Jobs()[1].pending_check_count(), BackgroundWork::kMostWaitingStudies);
}

TEST_F(Background, TimeOnAnUntunedPlanBuysTuningTime) {
  Restart(absl::Seconds(30), /*background_share=*/1e-9, /*share_follows_stake=*/true);
  Query(1000, absl::Seconds(5));
  AllowLaunches(30);
  AwaitBlocked();
  EXPECT_TRUE(Must(FindBest(results_, *StudyAt(1000))).checked());
}

TEST_F(Background, TheMostTimeAtStakeGoesFirst) {
  Submit(1, /*detach=*/true);
  AwaitBlocked();
  Query(100, absl::Seconds(3));
  Query(10000, absl::Seconds(4));
  for (int call = 0; call < 5; ++call) Query(1000, absl::Seconds(1));
  FinishAllJobs();
  opened_.resize(5);
  EXPECT_THAT(opened_, ElementsAre(1, 1000, 10000, 100, 1000));
}

TEST_F(Background, AFullQueueDropsTheJobWithTheLeastAtStake) {
  Submit(1, /*detach=*/true);
  AwaitBlocked();
  StudyNeeds needs(*StudyAt(1000), true, true);
  for (int k = 0; k < 200; ++k) {
    needs.range_key = absl::StrCat(k);
    scheduler_->NoteUse(needs, absl::Seconds(k * 37 % 200));
  }
  const std::vector<v1::Job> jobs = Jobs();
  ASSERT_EQ(jobs.size(), 1 + JobQueue::kMostBackground);
  EXPECT_EQ(jobs[1].time_at_stake().seconds(), 199);
  EXPECT_EQ(jobs.back().time_at_stake().seconds(), 200 - JobQueue::kMostBackground);
}

TEST_F(Background, ARequestAndThenACheckPreemptASearchWhichLosesNothing) {
  Query(1000);
  AllowLaunches(20);
  AwaitBlocked();
  Query(9);
  Submit(1, /*detach=*/true);
  FinishAllJobs();
  opened_.resize(4);
  EXPECT_THAT(opened_, ElementsAre(1000, 1000, 1, 9));
  EXPECT_EQ(Query(1000).best.params().at("WG"), "19");
}

TEST_F(Background, ChecksThatKeptNoSearchWaitingDoNotDelayLaterOnes) {
  Query(1024);
  FinishAllJobs();
  for (int n = 1000; n <= 1000 + JobQueue::kMostChecksInARow; ++n) {
    Query(n);
    FinishAllJobs();
  }
  Change([&] { allowed_ = 22, opened_.clear(); });
  Query(9);
  AwaitBlocked();
  Query(990);
  FinishAllJobs();
  opened_.resize(3);
  EXPECT_THAT(opened_, ElementsAre(9, 9, 990));
}

TEST_F(Background, GivesWayToAnotherProcessAndFreesTheDeviceButARequestDoesNot) {
  Restart(/*idle_time=*/absl::ZeroDuration());
  shared_ = true;
  AllowLaunches(INT32_MAX);
  Query(1000);
  Await([&] { return releases_ > 0; });
  JobFollower follower = Submit(1);
  const v1::PerformanceProfile profile = Must(Finish(follower)).best().profile();
  EXPECT_EQ(profile.shared_sample_count(), profile.sample_count());
  Change([&] { EXPECT_THAT(opened_, ElementsAre(1)); });
  shared_ = false;
  FinishAllJobs();
  EXPECT_EQ(Query(1000).best.provenance(), v1::PROVENANCE_TUNED);
}

TEST_F(Background, AFailedStudyIsHeldOffAndACancelledWorkloadIsOnlyChecked) {
  Query(1000);
  Must(scheduler_->Cancel(Jobs()[0].id()));
  broken_ = true;
  Query(9);
  FinishAllJobs();
  broken_ = false;
  Query(9);
  Query(1001);
  FinishAllJobs();
  EXPECT_TRUE(Query(1001).best.checked());
  EXPECT_EQ(Query(1001).best.provenance(), v1::PROVENANCE_DEFAULT);
  const std::vector<v1::Job> jobs = Jobs(true);
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[1].state(), v1::JOB_STATE_FAILED);
  EXPECT_EQ(jobs[1].detail(), "the reference failed");
}

TEST_F(Background, ResumesAfterARestart) {
  Query(1000);
  AllowLaunches(20);
  AwaitBlocked();
  Restart();
  FinishAllJobs();
  EXPECT_EQ(Jobs(true).size(), 1);
  EXPECT_EQ(Must(FindBest(results_, *StudyAt(1000))).params().at("WG"), "19");
}

TEST_F(Background, ManyCallersAtOnceLeaveEveryJobEnded) {
  AllowLaunches(INT32_MAX);
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([this, caller] {
      Rng rng(caller);
      for (int k = 0; k < 12; ++k) {
        const auto n = static_cast<int64_t>(1 + rng() % 40);
        Query(n);
        const StudyNeeds needs(*StudyAt(n), false, false);
        if (k % 6 == 0 && scheduler_->MayRetune(needs)) scheduler_->Retune(needs);
        if (k % 3 == 0) Submit(n, k % 2 == 0, caller % 2);
        if (const auto jobs = Jobs(); k % 4 == 0 && !jobs.empty())
          Must(scheduler_->Cancel(jobs[0].id()));
      }
    });
  }
  callers.clear();
  FinishAllJobs();
  for (const v1::Job& job : Jobs(true)) {
    EXPECT_THAT(job.state(), testing::AnyOf(v1::JOB_STATE_DONE, v1::JOB_STATE_CANCELLED))
        << job.detail();
  }
}

TEST(Allowance, SavesGrantsOnlyUpToALimit) {
  const absl::Time now = absl::UnixEpoch();
  Allowance allowance(0.04, now);
  allowance.Grant(absl::Hours(1));
  EXPECT_EQ(allowance.Spend(Allowance::kMostGranted, now), now);
  EXPECT_GT(allowance.Spend(absl::Milliseconds(1), now), now);
}

TEST(Allowance, KeepsOnlyItsShareOnceGrantsAreDropped) {
  const absl::Time start = absl::UnixEpoch();
  Allowance allowance(0.04, start);
  allowance.HoldBackSavings(true);
  allowance.Grant(absl::Seconds(20));
  EXPECT_EQ(allowance.Spend(absl::Seconds(1), start), start);
  allowance.DropGrants();
  EXPECT_GT(allowance.Spend(absl::Seconds(1), start), start + absl::Seconds(20));
}

TEST(Allowance, SpendsGrantsButNoSavingsWhileThoseAreHeldBack) {
  const absl::Time now = absl::UnixEpoch();
  Allowance allowance(0.04, now);
  allowance.HoldBackSavings(true);
  allowance.Grant(absl::Seconds(1));
  EXPECT_EQ(allowance.Spend(absl::Seconds(1) + Allowance::kShortBurst, now), now);
  EXPECT_EQ(allowance.Spend(absl::Milliseconds(10), now), now + absl::Milliseconds(500));
  allowance.HoldBackSavings(false);
  EXPECT_EQ(allowance.Spend(absl::Seconds(4), now), now);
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
