#ifndef HONE_TESTS_DAEMON_SCHEDULER_FIXTURE_H_
#define HONE_TESTS_DAEMON_SCHEDULER_FIXTURE_H_

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "daemon/scheduler/scheduler.h"
#include "tests/support/replay_device.h"
#include "tests/support/studies.h"

namespace hone {

// A real scheduler and store, on replayed devices. Each launch blocks until the test allows it.
class SchedulerFixture : public testing::Test {
 protected:
  // These two devices are one card under two platforms. All others are separate cards of one model.
  static constexpr int kFirstPlatform = 10;
  static constexpr int kSecondPlatform = 11;

  SchedulerFixture() { Restart(); }

  void Restart(absl::Duration idle_time = absl::Seconds(30), double background_share = 1,
               bool share_follows_stake = false) {
    scheduler_.reset();
    SchedulerSetup setup{.jobs = jobs_,
                         .results = results_,
                         .explanations = explanations_,
                         .background_share = background_share,
                         .share_follows_stake = share_follows_stake,
                         .idle_time = idle_time};
    setup.find_study = [](const v1::StudySelector& selector) {
      return StudyAt(selector.sizes().at("n"), std::stoi(selector.device()));
    };
    setup.make_provider = [this](const v1::Device& device) {
      return std::make_unique<GatedDeviceProvider>(*this, device.index());
    };
    scheduler_ = std::make_unique<Scheduler>(std::move(setup));
    Must(scheduler_->Resume());
  }

  // The study has 20 candidates, of which the last is the fastest.
  static std::shared_ptr<const Study> StudyAt(int64_t n, int device_index = 0) {
    v1::Device device = TestDevice();
    device.set_index(device_index);
    if (device_index >= kFirstPlatform) {
      device.set_pci_address("0000:3b:00.0");
      device.set_platform(absl::StrCat("platform ", device_index));
    }
    return Must(MakeStudy(Edited({{"[64, 32]", "'range(20)'"}}), {{"n", n}}, device));
  }

  JobFollower Submit(int64_t n, bool detach = false, int device_index = 0) {
    v1::TuneOptions options;
    options.set_search(v1::SEARCH_METHOD_EXHAUSTIVE);
    options.set_trial_limit(10);
    return Must(scheduler_->Submit(*StudyAt(n, device_index), options, detach));
  }

  // Finds the answer and tells the scheduler what the study needs, as GetBest does.
  Answer Query(int64_t n, absl::Duration stake = absl::Seconds(1), int device_index = 0) {
    const std::shared_ptr<const Study> study = StudyAt(n, device_index);
    Answer answer = Must(FindAnswer(results_, *study));
    scheduler_->NoteUse(StudyNeeds(*study, answer), stake);
    return answer;
  }

  static absl::StatusOr<v1::TuneResult> Finish(JobFollower& follower) {
    return follower.AwaitResult(/*caller_left=*/[] { return false; });
  }

  std::vector<v1::Job> Jobs(bool with_ended = false) { return Must(scheduler_->List(with_ended)); }

  void FinishAllJobs() {
    AllowLaunches(INT32_MAX);
    while (!Jobs().empty())
      results_.changes().Await(results_.changes().Now(), absl::Milliseconds(1));
    EXPECT_TRUE(jobs_.Flush().ok());  // A job leaves the queue before its end is stored.
  }

  void AllowLaunches(int64_t launches) {
    Change([&] { allowed_ += launches; });
  }
  // Waits until `count` launches are blocked.
  void AwaitBlocked(int count = 1) {
    Await([&] { return allowed_ == 0 && blocked_ == count; });
  }

  void Change(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }
  void Await(const std::function<bool()>& condition) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, condition);
  }

  class GatedDeviceProvider : public DeviceProvider {
   public:
    GatedDeviceProvider(SchedulerFixture& test, int device_index)
        : test_(test), device_index_(device_index) {
      test_.Change([&] { test_.provided_devices_.insert(device_index_); });
    }
    ~GatedDeviceProvider() override {
      test_.Change([&] {
        ++test_.releases_;
        test_.provided_devices_.erase(device_index_);
      });
    }

    std::unique_ptr<JobDevice> Open(const Study& study, const JobOptions& /*options*/,
                                    bool /*background*/, std::stop_token stop) override {
      EXPECT_EQ(study.device().index(), device_index_);
      test_.Change([&] { test_.opened_.push_back(study.sizes().at("n")); });
      return std::make_unique<ReplayDevice>(
          [this, stop](const auto& launch) -> absl::StatusOr<Outcome> {
            std::unique_lock lock(test_.mutex_);
            ++test_.blocked_;
            test_.changed_.notify_all();
            test_.changed_.wait(lock, stop, [&] { return test_.allowed_ > 0; });
            --test_.blocked_;
            if (stop.stop_requested()) return absl::CancelledError("the job was cancelled");
            --test_.allowed_;
            if (test_.broken_) return absl::FailedPreconditionError("the reference failed");
            return Outcome{
                .time = absl::Milliseconds(100 - 4 * static_cast<int>(launch.candidate.choice[0]))};
          });
    }
    void Release() override {
      test_.Change([&] { ++test_.releases_; });
    }
    std::optional<bool> IsUsedByOthers() override { return test_.shared_.load(); }

   private:
    SchedulerFixture& test_;
    const int device_index_;
  };

  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t allowed_ = 0;
  int blocked_ = 0;
  int releases_ = 0;
  std::vector<int64_t> opened_;  // The size of each turn's study.
  std::set<int> provided_devices_;
  std::atomic<bool> shared_ = false;
  std::atomic<bool> broken_ = false;

  std::unique_ptr<Database> database_ = Must(Database::Open(":memory:"));
  ResultStore results_{*database_};
  JobStore jobs_{*database_};
  ExplanationStore explanations_{*database_};
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace hone

#endif  // HONE_TESTS_DAEMON_SCHEDULER_FIXTURE_H_
