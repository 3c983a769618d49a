#include "daemon/tuning/blame.h"

#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

Outcome Shortage() {
  return {.status = v1::TRIAL_STATUS_LAUNCH_FAILED,
          .detail = "CL_MEM_OBJECT_ALLOCATION_FAILURE",
          .machines_fault = true};
}

ReplayDevice::Recording FastestButShortOfMemory(int position) {
  return [position](const Launch& launch) {
    return Position(launch) == position ? Shortage() : Took(2);
  };
}

TEST(Blame, GoesToTheMachineOnlyForWhatNoKernelCauses) {
  EXPECT_TRUE(IsMachinesFault(v1::TRIAL_STATUS_CRASHED, "a launch ended the worker with SIGKILL"));
  EXPECT_TRUE(IsMachinesFault(v1::TRIAL_STATUS_BUILD_FAILED, "error: No space left on device"));
  EXPECT_FALSE(IsMachinesFault(v1::TRIAL_STATUS_CRASHED, "a launch ended the worker with SIGSEGV"));
  EXPECT_FALSE(IsMachinesFault(v1::TRIAL_STATUS_BUILD_FAILED, "error: x\n// std::bad_alloc"));
  EXPECT_FALSE(IsMachinesFault(v1::TRIAL_STATUS_WRONG_RESULT, "CL_OUT_OF_HOST_MEMORY[0] is 1"));
}

TEST(Blame, APostponedCandidateIsNotStoredAndWinsTheNextJob) {
  Simulation simulation(5);
  const v1::TuneResult first = Must(simulation.Tune(FastestButShortOfMemory(3)));
  EXPECT_EQ(first.job().postponed_count(), 1);
  EXPECT_EQ(first.job().failures_size(), 0);
  EXPECT_EQ(simulation.Trials().size(), 4);
  EXPECT_EQ(simulation.Winner(Fastest(3)), 3);
}

TEST(Blame, AWinnerThatTheMachineKeepsFromRunningStaysTheWinner) {
  Simulation simulation(5);
  EXPECT_EQ(simulation.Winner(Fastest(3)), 3);
  EXPECT_THAT(ErrorOf(simulation.Tune(FastestButShortOfMemory(3))), HasSubstr("the machine"));
  EXPECT_EQ(WgOf(simulation.Ask()), "3");
  EXPECT_TRUE(simulation.Ask().best.checked());
}

TEST(Blame, AJobEndsSoonIfNothingCanRun) {
  Simulation simulation(100);
  EXPECT_THAT(ErrorOf(simulation.Tune([](const Launch&) { return Shortage(); })),
              HasSubstr("CL_MEM_OBJECT_ALLOCATION_FAILURE"));
  EXPECT_LE(simulation.device->launch_counts().size(), 5);
  EXPECT_THAT(simulation.Trials(), testing::IsEmpty());
}

TEST(Blame, AJobGoesOnPastManyThatCannotRunWhileItsLeaderCan) {
  Simulation simulation(20);
  const auto only_the_ends_run = [](const Launch& launch) {
    return Position(launch) % 19 == 0 ? Took(20 - Position(launch)) : Shortage();
  };
  EXPECT_EQ(simulation.Winner(only_the_ends_run), 19);
}

TEST(Blame, AShortageThatIsStoredAsAFailureIsTriedAgain) {
  Simulation simulation(5);
  Must(simulation.Tune([](const Launch& launch) {
    if (Position(launch) < 3) return Took(2);
    Outcome failure = Shortage();
    failure.machines_fault = false;
    if (Position(launch) == 4) failure.detail = "CL_INVALID_WORK_GROUP_SIZE";
    return failure;
  }));
  EXPECT_EQ(simulation.Winner(Fastest(3)), 3);
  EXPECT_EQ(simulation.Launches(4), 0);
}

}  // namespace
}  // namespace hone
