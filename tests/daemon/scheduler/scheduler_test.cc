#include "tests/daemon/scheduler/fixture.h"

namespace hone {
namespace {

using Requested = SchedulerFixture;

TEST_F(Requested, EqualRequestsShareAJobThatOutlivesItsFirstCaller) {
  std::optional<JobFollower> first = Submit(10);
  JobFollower second = Submit(10);
  first.reset();
  FinishAllJobs();
  EXPECT_EQ(Must(Finish(second)).job().new_trial_count(), 10);
  EXPECT_THAT(opened_, ElementsAre(10));
}

TEST_F(Requested, RunInTheOrderAskedUnlessAbandoned) {
  JobFollower first = Submit(1);
  Submit(2);
  Submit(3, /*detach=*/true);
  JobFollower last = Submit(4);
  EXPECT_EQ(last.jobs_ahead(), 2);
  FinishAllJobs();
  EXPECT_EQ(Must(Finish(last)).job().job_id(), last.job().id());
  EXPECT_THAT(opened_, ElementsAre(1, 3, 4));
}

TEST_F(Requested, DevicesWorkSideBySideButNotOnOneStudy) {
  Submit(1, true, 0);
  Submit(2, true, 1);
  Submit(1, true, 2);
  AwaitBlocked(2);
  EXPECT_EQ(std::ranges::count(Jobs(), v1::JOB_STATE_RUNNING, &v1::Job::state), 2);
  FinishAllJobs();
  EXPECT_EQ(Must(results_.Trials(StudyAt(1)->key(), Samples::kWithout)).size(), 20);
}

TEST_F(Requested, AreRefusedPastTheLimitAndEndOnShutdown) {
  std::vector<JobFollower> followers;
  while (std::ssize(followers) < JobQueue::kMostRequested)
    followers.push_back(Submit(std::ssize(followers) + 1));
  EXPECT_TRUE(absl::IsResourceExhausted(scheduler_->Submit(*StudyAt(1000), {}, false).status()));
  scheduler_->Shutdown();
  for (JobFollower& follower : followers)
    EXPECT_TRUE(absl::IsUnavailable(Finish(follower).status()));
  Restart();
  EXPECT_TRUE(Jobs().empty());
}

TEST_F(Requested, ADetachedJobResumesWithWhatIsLeftOfItsBounds) {
  const int64_t id = Submit(1, /*detach=*/true).job().id();
  AllowLaunches(11);
  AwaitBlocked();
  Restart();
  ASSERT_EQ(Jobs().size(), 1);
  EXPECT_EQ(Jobs()[0].new_trial_count(), 4);
  FinishAllJobs();
  EXPECT_EQ(Must(jobs_.Find(id)).state(), v1::JOB_STATE_DONE);
  EXPECT_EQ(Must(results_.Trials(StudyAt(1)->key(), Samples::kWithout)).size(), 10);
  EXPECT_GT(Submit(2).job().id(), id);
}

TEST_F(Requested, CancelEndsARunningOrQueuedJobAndTellsItsFollower) {
  JobFollower running = Submit(1);
  const int64_t queued = Submit(2, /*detach=*/true).job().id();
  AwaitBlocked();
  for (const int64_t id : {queued, running.job().id(), queued}) {
    EXPECT_EQ(Must(scheduler_->Cancel(id)).state(), v1::JOB_STATE_CANCELLED);
  }
  EXPECT_TRUE(absl::IsCancelled(Finish(running).status()));
  EXPECT_TRUE(absl::IsNotFound(scheduler_->Cancel(99).status()));
  Restart();
  EXPECT_TRUE(Jobs().empty());
}

}  // namespace
}  // namespace hone
