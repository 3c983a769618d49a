#include "daemon/scheduler/scheduler.h"

#include <atomic>
#include <future>

#include "daemon/tuning/replay_device.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

// Its jobs wait at their first launch until the gate opens.
class GatedStation : public Station {
 public:
  GatedStation(std::shared_future<void> gate, std::atomic<int>& jobs)
      : gate_(std::move(gate)), jobs_(jobs) {}

  std::unique_ptr<Device> Open(const JobRequest& /*request*/, std::stop_token stop) override {
    ++jobs_;
    return std::make_unique<ReplayDevice>([this, stop](const auto&) -> absl::StatusOr<Outcome> {
      while (gate_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
        if (stop.stop_requested()) return absl::CancelledError();
      }
      return Outcome{.time = absl::Milliseconds(50)};
    });
  }

 private:
  std::shared_future<void> gate_;
  std::atomic<int>& jobs_;
};

class SchedulerTest : public testing::Test {
 protected:
  static JobRequest Request(int64_t n, int device_index = 0) {
    v1::Device device = TestDevice();
    device.set_index(device_index);
    return {Must(MakeStudy(Edited(), {{"n", n}}, device)), {.search = SearchMethod::kExhaustive}};
  }

  static absl::StatusOr<v1::TuneResult> Finish(Ticket& ticket) {
    while (true) {
      if (auto news = ticket.Await(absl::Seconds(1)); news.result) return *news.result;
    }
  }

  std::promise<void> gate_;
  std::shared_future<void> opened_ = gate_.get_future();
  std::atomic<int> jobs_ = 0;
  std::unique_ptr<Database> database_ = Must(Database::Open(":memory:"));
  ResultStore store_{*database_};
  Scheduler scheduler_{
      store_, [this](const v1::Device&) { return std::make_unique<GatedStation>(opened_, jobs_); },
      absl::Seconds(30)};
};

TEST_F(SchedulerTest, EqualRequestsShareAJobThatOutlivesItsFirstCaller) {
  std::optional<Ticket> first = Must(scheduler_.Submit(Request(10)));
  JobRequest unseeded = Request(10);
  unseeded.options.seed = 99;
  unseeded.seed_was_given = false;
  Ticket second = Must(scheduler_.Submit(unseeded));
  first.reset();
  gate_.set_value();
  EXPECT_EQ(Must(Finish(second)).job().new_trial_count(), 2);
  EXPECT_EQ(jobs_, 1);
}

TEST_F(SchedulerTest, RunsADevicesJobsInTheOrderAskedAndSkipsTheAbandoned) {
  Ticket first = Must(scheduler_.Submit(Request(1)));
  Must(scheduler_.Submit(Request(2)));
  Ticket third = Must(scheduler_.Submit(Request(3)));
  EXPECT_EQ(third.jobs_ahead(), 1);
  gate_.set_value();
  EXPECT_EQ(Must(Finish(first)).job().job_id(), 1);
  EXPECT_EQ(Must(Finish(third)).job().job_id(), 2);
}

TEST_F(SchedulerTest, DevicesWorkSideBySide) {
  std::vector<Ticket> tickets;
  for (const int device : {0, 1})
    tickets.push_back(Must(scheduler_.Submit(Request(device + 1, device))));
  for (Ticket& ticket : tickets) EXPECT_FALSE(ticket.Await(absl::Minutes(1)).progress.empty());
  EXPECT_EQ(jobs_, 2);
}

TEST_F(SchedulerTest, RefusesPastItsLimitAndEndsAllOnShutdown) {
  std::vector<Ticket> tickets;
  while (tickets.size() < Scheduler::kMostJobsPerDevice) {
    tickets.push_back(Must(scheduler_.Submit(Request(std::ssize(tickets) + 1))));
  }
  EXPECT_TRUE(absl::IsResourceExhausted(scheduler_.Submit(Request(1000)).status()));
  scheduler_.Shutdown();
  for (Ticket& ticket : tickets) EXPECT_TRUE(absl::IsUnavailable(Finish(ticket).status()));
}

}  // namespace
}  // namespace hone
