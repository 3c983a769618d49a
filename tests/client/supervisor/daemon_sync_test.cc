#include "client/supervisor/daemon_sync.h"

#include "tests/client/supervisor/fake_daemon.h"

namespace hone::supervisor {
namespace {

class DaemonSyncTest : public RunSessionTest {
 protected:
  void AddAndSync(LaunchSlot& slot) {
    const std::string name = WorkloadName(slot);
    const TunableLaunch launch{.slot = &slot,
                               .kernel = &supervisor_->KernelOf(slot),
                               .name = name,
                               .stored = store_.Find(name),
                               .may_capture = true};
    launch.ApplyWinner();
    sync_.Add(launch);
    sync_.SyncOnce();
  }

  LaunchSlot& CaptureAndSync(bool is_checkable = true) {
    LaunchSlot& slot = AddLaunch(AddKernel("add"));
    Capture(slot, is_checkable);
    AddAndSync(slot);
    return slot;
  }

  std::string Detail() { return sync_.Finish(absl::ZeroDuration()).at(0).detail; }

  DaemonSync sync_{*supervisor_, OpenHome(), [this] { return Connect(); }};
};

TEST_F(DaemonSyncTest, RegistersACaptureAndAsksToTuneItOnTheSameDevice) {
  const LaunchSlot& slot = CaptureAndSync();
  EXPECT_THAT(daemon_.workloads, ElementsAre(testing::MatchesRegex("add-[0-9a-f]{12}")));
  EXPECT_THAT(daemon_.uploads.at(0).at("kernel.cl"), HasSubstr(kPlainBody));
  EXPECT_THAT(daemon_.uploads.at(0).at("y.npy"), testing::EndsWith("abcdefgh"));
  EXPECT_EQ(daemon_.queries.at(0).study().workload(), WorkloadName(slot));
  EXPECT_EQ(daemon_.queries.at(0).study().device(), "3");
  EXPECT_TRUE(daemon_.queries.at(0).finish_search());
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_TUNING);
  EXPECT_EQ(slot.stage, SlotStage::kCountOnly);
  EXPECT_FALSE(std::filesystem::exists(supervisor_->session().BufferPath(slot, 1, 0)));
}

TEST_F(DaemonSyncTest, SendsNothingToADaemonWithAnotherDriver) {
  daemon_.device.set_driver_version("2.0");
  CaptureAndSync();
  EXPECT_THAT(daemon_.uploads, IsEmpty());
  EXPECT_THAT(Detail(), HasSubstr("does not see Test device with this driver"));
}

TEST_F(DaemonSyncTest, StartsNoDaemonForARefusedCapture) {
  LaunchSlot& slot = AddLaunch(AddKernel("add"));
  RefuseCapture(slot, "it uses SVM");
  AddAndSync(slot);
  EXPECT_EQ(connect_count_, 0);
  EXPECT_EQ(Detail(), "it uses SVM");
}

TEST_F(DaemonSyncTest, KeepsTheDataOfAWorkloadThatAnotherRunRegistered) {
  LaunchSlot& slot = AddLaunch(AddKernel("add"));
  daemon_.workloads.insert(WorkloadName(slot));
  daemon_.SetWinner(16, 2);
  Capture(slot);
  AddAndSync(slot);
  EXPECT_THAT(daemon_.uploads, IsEmpty());
  EXPECT_EQ(Applied(slot), 16);
}

TEST_F(DaemonSyncTest, AppliesAndStoresAWinnerWhenItAppears) {
  const LaunchSlot& slot = CaptureAndSync();
  EXPECT_EQ(Applied(slot), 0);
  daemon_.SetWinner(16, 3);
  sync_.SyncOnce();
  EXPECT_EQ(Applied(slot), 16);
  EXPECT_THAT(Stored(slot).local, ElementsAre(16, 0, 0));
  EXPECT_EQ(Stored(slot).saved_ns, 2'000'000);
}

TEST_F(DaemonSyncTest, AppliesOnlyACheckedValidAndClearlyFasterWinner) {
  const LaunchSlot& slot = CaptureAndSync();
  const auto applied = [&] {
    sync_.SyncOnce();
    return Applied(slot);
  };
  daemon_.SetWinner(16, 1.03);
  EXPECT_EQ(applied(), 16);
  daemon_.SetWinner(16, 1.02);
  EXPECT_EQ(applied(), 0);
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_NO_GAIN);
  daemon_.SetWinner(16, 2).mutable_evidence()->mutable_speedup_over_default()->set_lower(1);
  EXPECT_EQ(applied(), 0);
  daemon_.SetWinner(16, 2).set_checked(false);
  EXPECT_EQ(applied(), 0);
  daemon_.SetWinner(24, 2);  // Does not divide the global size.
  EXPECT_EQ(applied(), 0);
  daemon_.SetWinner(128, 2);  // Exceeds the kernel's limit.
  EXPECT_EQ(applied(), 0);
}

TEST_F(DaemonSyncTest, AppliesAPinEvenIfItIsSlower) {
  daemon_.SetWinner(16, 0.5).set_provenance(v1::PROVENANCE_PINNED);
  const LaunchSlot& slot = CaptureAndSync();
  EXPECT_EQ(Applied(slot), 16);
  EXPECT_TRUE(Stored(slot).pinned());
}

TEST_F(DaemonSyncTest, DoesNotConcludeNoGainFromASearchThatWasCutShort) {
  daemon_.SetWinner(16, 1);
  daemon_.answer.set_search_unfinished(true);
  EXPECT_EQ(Stored(CaptureAndSync()).state, v1::LAUNCH_STATE_TUNING);
}

TEST_F(DaemonSyncTest, WithdrawsAWinnerWhenTheDaemonCanServeNothing) {
  daemon_.SetWinner(16, 2);
  const LaunchSlot& slot = CaptureAndSync();
  daemon_.SetSearching();
  daemon_.answer_status = {grpc::FAILED_PRECONDITION, "the reference has a race"};
  sync_.SyncOnce();
  EXPECT_EQ(Applied(slot), 0);
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_LEFT_ALONE);
  EXPECT_THAT(Detail(), HasSubstr("the reference has a race"));
}

TEST_F(DaemonSyncTest, KeepsAWinnerWhileTheDaemonFails) {
  daemon_.SetWinner(16, 2);
  const LaunchSlot& slot = CaptureAndSync();
  daemon_.SetSearching();
  daemon_.answer_status = {grpc::UNAVAILABLE, "stopping"};
  sync_.SyncOnce();
  EXPECT_EQ(Applied(slot), 16);
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_TUNED);
}

TEST_F(DaemonSyncTest, WithdrawsAForgottenWinnerAndCapturesTheLaunchAgain) {
  daemon_.SetWinner(16, 2);
  const LaunchSlot& slot = CaptureAndSync();
  daemon_.workloads.clear();
  sync_.SyncOnce();
  EXPECT_EQ(Applied(slot), 0);
  EXPECT_EQ(Stored(slot).state, v1::LAUNCH_STATE_NOTED);
  EXPECT_EQ(slot.stage, SlotStage::kCapturing);
}

TEST_F(DaemonSyncTest, ReportsNewLaunchesAndFetchesNoUnchangedAnswer) {
  LaunchSlot& slot = CaptureAndSync();
  for (const int64_t total : {10, 25, 25}) {
    slot.launch_count = total;
    sync_.SyncOnce();
  }
  std::vector<std::pair<int64_t, bool>> sent;
  for (const v1::TimingReport& each : daemon_.reports) {
    sent.emplace_back(each.call_count(), each.idle());
  }
  EXPECT_THAT(sent, ElementsAre(std::pair(10, false), std::pair(15, false), std::pair(0, true)));
  EXPECT_EQ(daemon_.queries.size(), 1);
}

TEST_F(DaemonSyncTest, StartsADaemonOnlyForUnfinishedTuningAndOnlyOnce) {
  connect_status_ = absl::UnavailableError("honed cannot start");
  LaunchSlot& tuned = AddRegistered(kStoredWinner);
  AddAndSync(tuned);
  EXPECT_EQ(connect_count_, 0);
  EXPECT_EQ(tuned.stage, SlotStage::kCountOnly);
  AddAndSync(AddRegistered({.state = v1::LAUNCH_STATE_TUNING}, "other"));
  sync_.SyncOnce();
  EXPECT_EQ(connect_count_, 1);
  EXPECT_EQ(Applied(tuned), 32);
}

TEST_F(DaemonSyncTest, LearnsFromTheTrialsThatTheDataIsUncheckable) {
  daemon_.SetWinner(16, 1);
  daemon_.trials.add_trials()->set_status(v1::TRIAL_STATUS_UNCHECKABLE);
  EXPECT_TRUE(Stored(CaptureAndSync()).wants_better_data());
}

TEST_F(DaemonSyncTest, ReplacesUncheckableDataOnlyWithCheckableData) {
  LaunchSlot& slot = AddRegistered({.state = v1::LAUNCH_STATE_TUNING, .data_is_uncheckable = true});
  AddAndSync(slot);
  EXPECT_EQ(slot.stage, SlotStage::kCapturing);
  EXPECT_FALSE(daemon_.queries.at(0).finish_search());
  Capture(slot, /*is_checkable=*/false);
  sync_.SyncOnce();
  EXPECT_THAT(daemon_.uploads, IsEmpty());
  Capture(slot, /*is_checkable=*/true);
  sync_.SyncOnce();
  EXPECT_EQ(daemon_.uploads.size(), 1);
  EXPECT_FALSE(Stored(slot).data_is_uncheckable);
}

TEST_F(DaemonSyncTest, ForgetsOldWorkloadsPastTheLimitUnlessTheyWerePinnedSince) {
  for (const char* name : {"old", "pinned"}) {
    store_.Put(name, {.state = v1::LAUNCH_STATE_TUNING, .stored_bytes = int64_t{9} << 30});
    std::filesystem::last_write_time(
        folder_ / "launches" / name,
        std::filesystem::file_time_type::clock::now() - std::chrono::days(1));
    daemon_.workloads.insert(name);
  }
  daemon_.pinned.insert("pinned");
  const LaunchSlot& slot = CaptureAndSync();
  EXPECT_THAT(daemon_.workloads, ElementsAre(WorkloadName(slot), "pinned"));
  EXPECT_FALSE(store_.Find("old"));
  EXPECT_TRUE(store_.Find("pinned"));
}

}  // namespace
}  // namespace hone::supervisor
