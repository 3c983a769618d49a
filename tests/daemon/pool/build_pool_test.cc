// The builders as real processes, on a real driver.

#include "daemon/pool/build_pool.h"

#include <csignal>

#include "core/base/environment.h"
#include "daemon/pool/device_finder.h"
#include "gmock/gmock.h"
#include "tests/runtime/plans.h"

namespace hone {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr absl::Duration kLongEnough = absl::Minutes(2);

class BuildPoolTest : public testing::Test {
 protected:
  static v1::Plan RightPlan() { return SixTimes(kOpenClSource, 64); }

  v1::Device FindCpu() const {
    const auto devices = DeviceFinder(settings_).Find({}).value().devices();
    const auto cpu = std::ranges::find(devices, v1::DEVICE_TYPE_CPU, &v1::Device::type);
    return devices.at(static_cast<int>(cpu - devices.begin()));
  }

  // The candidates differ only in their strategy's number.
  static void Submit(BuildPool& pool, int first, int count) {
    for (int k = first; k < first + count; ++k) pool.Submit({k}, RightPlan(), kLongEnough);
  }

  static std::vector<int> TakePassed(BuildPool& pool, int count) {
    std::vector<int> numbers;
    for (int k = 0; k < count; ++k) {
      const Build build = pool.Take(kLongEnough).value().value();
      EXPECT_TRUE(build.outcome.ok()) << build.outcome.detail;
      numbers.push_back(build.candidate.strategy);
    }
    return numbers;
  }

  const WorkerSettings settings_{.program = HONE_WORKER,
                                 .environment = ToEnvironment(OwnVariables())};
  const v1::Device device_ = FindCpu();
};

TEST_F(BuildPoolTest, OpensTheDeviceNoMoreOftenThanThereAreBuilds) {
  BuildPool pool(settings_, device_, 6);
  Submit(pool, 0, 3);
  EXPECT_THAT(TakePassed(pool, 3), UnorderedElementsAre(0, 1, 2));
  EXPECT_LE(pool.ProcessIds().size(), 3);
}

// Each of Hone's users that the driver does not list could hide a stranger from the sharing sensor.
TEST_F(BuildPoolTest, AWorkerCountsAsAUserOnlyWhileItHasTheDeviceOpen) {
  Worker worker(settings_, device_);
  ASSERT_TRUE(worker.LoadDriver({}).ok());
  EXPECT_FALSE(worker.DeviceUserId());
  ASSERT_TRUE(worker.Start({}).ok());
  EXPECT_TRUE(worker.DeviceUserId());
  worker.Stop();
  ASSERT_TRUE(worker.LoadDriver({}).ok());
  EXPECT_FALSE(worker.DeviceUserId());
}

TEST_F(BuildPoolTest, GivesNothingOfWhatItBuildsAhead) {
  BuildPool pool(settings_, device_, 1);
  Submit(pool, 0, 3);
  pool.BuildAhead(SixTimes("not a kernel", 64), kLongEnough);
  EXPECT_THAT(TakePassed(pool, 3), UnorderedElementsAre(0, 1, 2));
  EXPECT_FALSE(pool.Take(absl::ZeroDuration()).value());
}

TEST_F(BuildPoolTest, StartsNoProcessOnlyToBuildAhead) {
  BuildPool pool(settings_, device_, 3);
  pool.BuildAhead(RightPlan(), kLongEnough);
  pool.Abandon(kLongEnough);
  EXPECT_THAT(pool.ProcessIds(), testing::IsEmpty());
}

TEST_F(BuildPoolTest, BuildsAgainAfterItWasAbandonedAtAnyStep) {
  BuildPool pool(settings_, device_, 4);
  for (const int milliseconds : {0, 2, 10, 30, 60}) {
    Submit(pool, 0, 8);
    pool.Take(absl::Milliseconds(milliseconds)).IgnoreError();
    pool.Abandon(absl::ZeroDuration());
  }
  Submit(pool, 8, 2);
  EXPECT_THAT(TakePassed(pool, 2), UnorderedElementsAre(8, 9));
}

TEST_F(BuildPoolTest, ReplacesProcessesThatDiedWhileIdle) {
  BuildPool pool(settings_, device_, 4);
  Submit(pool, 0, 4);
  TakePassed(pool, 4);
  pool.Abandon(kLongEnough);
  for (const int id : pool.ProcessIds()) kill(id, SIGKILL);
  Submit(pool, 4, 4);
  EXPECT_THAT(TakePassed(pool, 4), UnorderedElementsAre(4, 5, 6, 7));
}

TEST_F(BuildPoolTest, SaysWhyAProcessCannotStart) {
  BuildPool pool({.program = "/nonexistent"}, device_, 3);
  Submit(pool, 0, 1);
  EXPECT_THAT(std::string(pool.Take(kLongEnough).status().message()),
              HasSubstr("cannot start /nonexistent"));
}

TEST_F(BuildPoolTest, SaysWhyTheDeviceCannotBeOpened) {
  v1::Device other = device_;
  other.set_name("another card");
  BuildPool pool(settings_, other, 3);
  Submit(pool, 0, 1);
  EXPECT_THAT(std::string(pool.Take(kLongEnough).status().message()),
              HasSubstr("another card has gone"));
}

}  // namespace
}  // namespace hone
