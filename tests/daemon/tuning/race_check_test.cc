// Tests what the race check decides, on replayed outcomes.

#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

// The candidates from `first_racy` on have a data race, and the rest get `result`. Adds the
// position of each candidate that is checked to `checked`.
ReplayDevice::RaceRecording RacyFrom(int first_racy, std::vector<int>& checked,
                                     v1::RaceCheckResult result = v1::RACE_CHECK_RESULT_PASSED) {
  return [=, &checked](const Candidate& candidate) {
    checked.push_back(static_cast<int>(candidate.choice[0]));
    if (checked.back() >= first_racy) return RaceOutcome{v1::TRIAL_STATUS_DATA_RACE, "fast.cl:7"};
    RaceOutcome outcome;
    outcome.check.set_result(result);
    return outcome;
  };
}

Outcome LaterIsFaster(const Launch& launch) { return Took(10 - 0.3 * Position(launch)); }

TEST(RaceCheck, TheNextMovesUpUntilOnePasses) {
  Simulation run(10);
  std::vector<int> checked;
  run.races = RacyFrom(4, checked);
  EXPECT_EQ(run.Winner(LaterIsFaster), 3);
  EXPECT_THAT(checked, ElementsAre(9, 8, 7, 6, 5, 4, 3));
  EXPECT_EQ(run.Ask().best.evidence().race_check().result(), v1::RACE_CHECK_RESULT_PASSED);
  EXPECT_EQ(run.Trials()[9].trial.status(), v1::TRIAL_STATUS_DATA_RACE);
  EXPECT_EQ(run.Trials()[9].trial.detail(), "fast.cl:7");
}

TEST(RaceCheck, IsNotRepeatedUnlessItWasSkipped) {
  for (const auto result : {v1::RACE_CHECK_RESULT_PASSED, v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                            v1::RACE_CHECK_RESULT_SKIPPED}) {
    Simulation run(3);
    std::vector<int> checked;
    run.races = RacyFrom(3, checked, result);
    EXPECT_EQ(run.Winner(LaterIsFaster), 2);
    EXPECT_EQ(Must(run.Tune(LaterIsFaster)).best().evidence().race_check().result(), result);
    EXPECT_EQ(checked.size(), result == v1::RACE_CHECK_RESULT_SKIPPED ? 2 : 1);
  }
}

TEST(RaceCheck, IsAnnouncedBeforeTheFinalUnlessItIsStored) {
  Simulation run(3);
  std::vector<int> checked;
  run.races = RacyFrom(3, checked);
  const auto second_is_best = [](const Launch& l) { return Took(Position(l) == 1 ? 1 : 2); };
  EXPECT_EQ(run.Winner(second_is_best), 1);
  EXPECT_THAT(run.device->expected_race_checks(), ElementsAre(Candidate{0, {1}}));
  EXPECT_EQ(run.Winner(second_is_best), 1);
  EXPECT_THAT(run.device->expected_race_checks(), testing::IsEmpty());
}

TEST(RaceCheck, ReplacesAnIncumbentThatWasPromotedWithoutIt) {
  Simulation run(3);
  EXPECT_EQ(run.Winner(LaterIsFaster), 2);
  std::vector<int> checked;
  run.races = RacyFrom(2, checked);
  EXPECT_EQ(run.Winner(LaterIsFaster), 1);
}

TEST(RaceCheck, LeavesNoWinnerIfAllRace) {
  Simulation run(3);
  std::vector<int> checked;
  run.races = RacyFrom(0, checked);
  EXPECT_THAT(ErrorOf(run.Tune(LaterIsFaster)), HasSubstr("3 DATA_RACE"));
}

}  // namespace
}  // namespace hone
