// Tests what may be served, on replayed outcomes.

#include <set>

#include "daemon/tuning/verification.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

const Edits kEvenSizesOnly = {{"constraints = []", "constraints = ['WG != 3 or n % 2 == 0']"}};

// The candidate at `position` has a fault, which shows at the size `n`. Adds the position of each
// candidate that is checked to `checked`.
ReplayDevice::RaceRecording FaultOf(int position, int64_t n,
                                    std::set<uint32_t>* checked = nullptr) {
  return [=](const Candidate& candidate) {
    if (checked != nullptr) checked->insert(candidate.choice[0]);
    RaceOutcome outcome;
    outcome.check.set_result(v1::RACE_CHECK_RESULT_PASSED);
    if (static_cast<int>(candidate.choice[0]) != position) return outcome;
    outcome.check.set_result(v1::RACE_CHECK_RESULT_FAILED);
    (*outcome.check.mutable_sizes())["n"] = n;
    return RaceOutcome{v1::TRIAL_STATUS_OUT_OF_BOUNDS, "fast.cl:7 reads x[n]", outcome.check};
  };
}

// WG=3 wins at 4096, and then the race check fails it at 1001.
void WinAndFailAtOtherSizes(Simulation& run) {
  run.races = FaultOf(-1, 0);
  run.Edit(5, {}, {{"n", 4096}});
  EXPECT_EQ(run.Winner(Fastest(3)), 3);
  run.races = FaultOf(3, 129);
  run.Edit(5, {}, {{"n", 1001}});
  EXPECT_NE(run.Winner(Fastest(3)), 3);
  run.races = FaultOf(-1, 0);
  run.Edit(5, {}, {{"n", 4096}});
}

TEST(Verification, DrawsNewInputsForEachRecheck) {
  Simulation run(2);
  std::set<uint64_t> seeds;
  const v1::Best best = Must(run.Tune([&](const Launch& launch) {
                          if (launch.is_check && Position(launch) == 1) seeds.insert(launch.seed);
                          return Took(Position(launch) == 1 ? 50 : 90);
                        })).best();
  EXPECT_EQ(best.verification().recheck_count(), kLeastRechecks);
  EXPECT_EQ(best.verification().data_set_count(), kLeastRechecks);
  EXPECT_EQ(seeds.size(), 1 + kLeastRechecks);
}

TEST(Verification, SaysWhenItHadOneDataSet) {
  Simulation run(2);
  run.Edit(2, {{"uniform(-1, 1)", "i"}});
  EXPECT_EQ(Must(run.Tune(Fastest(1))).best().verification().data_set_count(), 1);
}

TEST(Verification, FailsACandidateThatIsRightOnlyOnPoisonedMemory) {
  Simulation run(3);
  EXPECT_EQ(run.Winner([](const Launch& launch) {
    const bool stale =
        Position(launch) == 2 && launch.is_check && launch.memory == StartingMemory::kAsLeft;
    return stale ? Outcome{v1::TRIAL_STATUS_WRONG_RESULT} : Took(9 - 2 * Position(launch));
  }),
            1);
  EXPECT_THAT(run.Trials()[2].trial.detail(), HasSubstr("as the last run left them"));
}

TEST(Gate, ServesADefaultOrANeighborOnlyAfterItsRaceCheck) {
  Simulation run(5);
  std::set<uint32_t> checked;
  run.races = FaultOf(0, 129, &checked);
  Must(run.Check(Fastest(3)));
  EXPECT_EQ(WgOf(run.Ask()), "1");
  EXPECT_TRUE(run.Ask().best.checked());
  EXPECT_THAT(checked, ElementsAre(0, 1));
}

TEST(Gate, DoesNotCountATrialOfTheSearchAsChecked) {
  Simulation run(5);
  run.Edit(5, {}, {{"n", 512}});
  EXPECT_EQ(run.Winner(Fastest(3)), 3);
  run.Edit(3, {}, {{"n", 512}});
  const Answer answer = run.Ask();
  EXPECT_FALSE(answer.best.checked());
  EXPECT_TRUE(answer.to_check.has_value());
  EXPECT_FALSE(answer.stand_in.value().has_trial_id());
}

TEST(Gate, NeverOffersACandidateThatFailedTheRaceCheckAtAnotherSize) {
  Simulation run(2);
  run.races = FaultOf(0, 129);
  EXPECT_EQ(run.Winner(Fastest(0)), 1);
  run.Edit(1, {}, {{"n", 8192}});
  const Answer answer = run.Ask();
  EXPECT_THAT(answer.failure.message(), HasSubstr("at n=1000, fast.cl:7"));
  EXPECT_EQ(answer.stand_in.value().plan().launches(0).kernel(), "plain");
}

TEST(Gate, WithdrawsAWinnerThatFailedAtOtherSizesUntilItPassesAFullRaceCheck) {
  for (const bool passes_full_race_check : {false, true}) {
    Simulation run(5);
    WinAndFailAtOtherSizes(run);
    EXPECT_NE(WgOf(run.Ask()), "3");
    run.passes_full_race_check = passes_full_race_check;
    Must(run.Check(Fastest(3)));
    EXPECT_EQ(WgOf(run.Ask()) == "3", passes_full_race_check);
    EXPECT_EQ(run.Trials()[3].passed(), passes_full_race_check);
    EXPECT_FALSE(run.Ask().to_check.has_value());
  }
}

TEST(Gate, AConstraintThatRulesOutTheFaultsSizesLetsTheCandidateWinAgain) {
  Simulation run(5);
  WinAndFailAtOtherSizes(run);
  EXPECT_NE(run.Winner(Fastest(3)), 3);
  EXPECT_THAT(run.Trials()[3].trial.detail(), HasSubstr("add a constraint"));
  run.Edit(5, kEvenSizesOnly, {{"n", 4096}});
  EXPECT_EQ(run.Winner(Fastest(3)), 3);
}

TEST(Gate, OnlyANewRaceCheckUndoesAFailureInTheRaceCheck) {
  Simulation run(5);
  run.races = FaultOf(3, 129);
  EXPECT_NE(run.Winner(Fastest(3)), 3);
  run.options.retry_failed = true;
  EXPECT_EQ(run.Winner(Fastest(0)), 0);
  EXPECT_FALSE(run.Trials()[3].passed());
  run.races = FaultOf(-1, 0);
  EXPECT_EQ(run.Winner(Fastest(3)), 3);
}

TEST(Gate, APinThatFailedAndThenPassedARetryIsVerifiedBeforeItIsServed) {
  Simulation run(5);
  Must(run.store.SetPin(*run.study, Must(run.Tune(Fastest(3))).best().trial_id()));
  run.Winner([](const Launch& l) {
    return Position(l) == 3 ? Outcome{v1::TRIAL_STATUS_WRONG_RESULT} : Took(1);
  });
  run.options.retry_failed = true;
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_TUNED);
  Must(run.Tune([](const Launch& l) { return Took(Position(l) == 3 ? 9 : 1); }));
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_TUNED);
  Must(run.Check(Fastest(3)));
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_PINNED);
}

TEST(Gate, AWrongOutputOrATouchedGuardCountsOnlyAtItsOwnSizes) {
  for (const auto status : {v1::TRIAL_STATUS_WRONG_RESULT, v1::TRIAL_STATUS_OUT_OF_BOUNDS}) {
    Simulation run(5);
    run.Winner([&](const Launch& l) { return Position(l) == 3 ? Outcome{status} : Took(1); });
    run.Edit(5, {}, {{"n", 4096}});
    EXPECT_EQ(run.Winner(Fastest(3)), 3);
  }
}

TEST(Gate, WithholdsAReferenceThatHasFailedHereUntilItRunsAgain) {
  Simulation run(2);
  run.references = [](const auto&) { return Outcome{v1::TRIAL_STATUS_OUT_OF_BOUNDS, "y[1000]"}; };
  EXPECT_THAT(run.Check(Fastest(1)).message(), HasSubstr("the reference failed (OUT_OF_BOUNDS)"));
  EXPECT_FALSE(run.Ask().stand_in.has_value());
  EXPECT_THAT(run.Ask().failure.message(), HasSubstr("y[1000]"));
  run.references = nullptr;
  EXPECT_EQ(run.Winner(Fastest(1)), 1);
  EXPECT_EQ(Must(run.store.ReferenceFailure(run.study->key())), "");
}

TEST(Gate, ServesAnEarlierReleasesWinnerUntilItFailsTheNewChecks) {
  for (const int faulty : {-1, 3}) {
    Simulation run(5);
    EXPECT_EQ(run.Winner(Fastest(3)), 3);
    run.StripToRelease();
    EXPECT_TRUE(run.Ask().best.checked() && run.Ask().to_check);
    run.races = FaultOf(faulty, 129);
    Must(run.Check(Fastest(3)));
    EXPECT_EQ(WgOf(run.Ask()), faulty == 3 ? "0" : "3");
    EXPECT_TRUE(run.Ask().best.has_verification() && !run.Ask().to_check);
  }
}

}  // namespace
}  // namespace hone
