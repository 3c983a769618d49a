#include "client/supervisor/recorder.h"

#include <fstream>

#include "tests/client/supervisor/session_fixture.h"

namespace hone::supervisor {
namespace {

class RecorderTest : public SessionTest {
 protected:
  RecorderTest() : SessionTest(layer::SessionMode::kRecord) {}

  // Announces a launch, and has the recorder decide about it.
  LaunchSlot& Launch(const LaunchSlot& kernel, uint64_t global_size = 1024) {
    LaunchSlot& slot = AddLaunch(kernel, global_size);
    recorder_.Poll();
    return slot;
  }

  LaunchSlot& CapturedKernel(const std::string& name, int64_t time_ns) {
    LaunchSlot& slot = Launch(AddKernel(name));
    Capture(slot);
    slot.time_ns = time_ns;
    return slot;
  }

  // For each kernel in the report, its folder's name or the reason why it has none.
  std::vector<std::string> Outcomes() {
    supervisor_->Update(absl::Seconds(1), /*has_ended=*/true);
    const v1::RecordReport report = recorder_.Finish(folder_);
    std::vector<std::string> outcomes;
    for (const v1::RecordedKernel& kernel : report.kernels()) {
      outcomes.push_back(std::filesystem::path(kernel.workload_path()).filename().string() +
                         kernel.reason());
    }
    return outcomes;
  }

  std::string FileText(const std::string& path) { return Must(ReadFile(folder_ / path, 1 << 20)); }

  Recorder recorder_{*supervisor_};
};

TEST_F(RecorderTest, CapturesAKernelsFirstLaunchAndThenOnlyAFarLargerOne) {
  const LaunchSlot& kernel = AddKernel("add");
  LaunchSlot& first = Launch(kernel, 1000);
  EXPECT_EQ(first.stage, SlotStage::kCapturing);
  Capture(first);
  EXPECT_EQ(Launch(kernel, 1999).stage, SlotStage::kCountOnly);
  EXPECT_EQ(Launch(kernel, 2000).stage, SlotStage::kCapturing);
}

TEST_F(RecorderTest, CapturesASizeOnceItHasTakenFarMoreTime) {
  const LaunchSlot& kernel = AddKernel("add");
  LaunchSlot& large = Launch(kernel, 1024);
  Capture(large);
  large.time_ns = 1000;
  LaunchSlot& small = Launch(kernel, 64);
  small.launch_count = 100;
  for (const auto& [time_ns, stage] :
       {std::pair(2000, SlotStage::kCountOnly), std::pair(2001, SlotStage::kCapturing)}) {
    small.time_ns = time_ns;
    Advance(absl::Seconds(1));
    recorder_.Poll();
    EXPECT_EQ(small.stage, stage) << time_ns;
  }
}

TEST_F(RecorderTest, TriesFourSizesWhileTheDataIsUncheckable) {
  const LaunchSlot& kernel = AddKernel("add");
  for (int k = 0; k < 4; ++k) {
    LaunchSlot& slot = Launch(kernel, 1000 + k);
    ASSERT_EQ(slot.stage, SlotStage::kCapturing);
    Capture(slot, /*is_checkable=*/false);
  }
  EXPECT_EQ(Launch(kernel, 1004).stage, SlotStage::kCountOnly);
}

TEST_F(RecorderTest, CapturesNoMoreFirstLaunchesPastTheDiskBudget) {
  CapturedKernel("large", 1000).best_capture_bytes = 2 * kCaptureLimitBytes;
  LaunchSlot& late = Launch(AddKernel("late"));
  EXPECT_EQ(late.stage, SlotStage::kCountOnly);
  late.launch_count = 1;
  late.time_ns = 500;
  EXPECT_THAT(Outcomes(), ElementsAre("large", HasSubstr("reached the capture limit")));
}

TEST_F(RecorderTest, WritesAWorkloadUnderTheKernelsNameForItsOwnerOnly) {
  CapturedKernel("add", 1000);
  ASSERT_THAT(Outcomes(), ElementsAre("add"));
  EXPECT_THAT(FileText("add/kernel.cl"), HasSubstr(kPlainBody));
  EXPECT_THAT(FileText("add/y.npy"), testing::EndsWith("abcdefgh"));
  EXPECT_EQ(std::filesystem::status(folder_ / "add").permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(RecorderTest, OverwritesNoFileOrFolder) {
  std::ofstream(folder_ / "add") << "mine";
  std::filesystem::create_directory(folder_ / "add-2");
  CapturedKernel("add", 1000);
  CapturedKernel("add", 900);
  EXPECT_THAT(Outcomes(), ElementsAre("add-3", "add-4"));
  EXPECT_EQ(FileText("add"), "mine");
}

TEST_F(RecorderTest, PrefersCheckableDataToTheHottestSize) {
  const LaunchSlot& kernel = AddKernel("add");
  LaunchSlot& hottest = Launch(kernel, 1024);
  Capture(hottest, /*is_checkable=*/false, "00000000");
  hottest.time_ns = 1000;
  Capture(Launch(kernel, 64), /*is_checkable=*/true, "abcdefgh");
  ASSERT_THAT(Outcomes(), ElementsAre("add"));
  EXPECT_THAT(FileText("add/y.npy"), testing::EndsWith("abcdefgh"));
}

TEST_F(RecorderTest, ListsTheHottestFirstAndSaysWhyAKernelHasNoWorkload) {
  CapturedKernel("cold", 9);
  CapturedKernel("hot", 1000);
  RefuseCapture(Launch(AddKernel("paint")), "argument y is an image");
  LaunchSlot& unfinished = Launch(AddKernel("last"));
  unfinished.launch_count = unfinished.begun_count = 1;
  unfinished.time_ns = 500;
  EXPECT_THAT(Outcomes(), ElementsAre("hot", "the program ended without waiting for it",
                                      "under 1% of the kernels' time, with all below it",
                                      "argument y is an image"));
}

TEST_F(RecorderTest, WritesSmallKernelsUntilTheRestHaveUnderOnePercentTogether) {
  CapturedKernel("hot", 976);
  CapturedKernel("first", 9);
  CapturedKernel("second", 8);
  CapturedKernel("third", 7);
  EXPECT_THAT(Outcomes(), ElementsAre("hot", "first", "second", HasSubstr("under 1%")));
}

TEST_F(RecorderTest, UsesACaptureThatWasNotFinalWhenTheProgramEnded) {
  CapturedKernel("add", 1000).stage = SlotStage::kCapturing;
  EXPECT_THAT(Outcomes(), ElementsAre("add"));
}

}  // namespace
}  // namespace hone::supervisor
