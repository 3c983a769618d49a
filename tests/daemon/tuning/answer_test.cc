#include "core/stats/drift.h"
#include "daemon/tuning/live.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

// Tunes at n=512, where WG=3 wins.
Simulation& TunedAt512(Simulation& run, const Edits& edits = {}) {
  run.Edit(5, edits, {{"n", 512}});
  EXPECT_EQ(run.Winner(Fastest(3)), 3);
  return run;
}

TEST(Answer, IsTheUncheckedDefaultWithTheReferenceStandingIn) {
  Simulation run(5);
  const Answer answer = run.Ask();
  EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_DEFAULT);
  EXPECT_FALSE(answer.best.checked());
  EXPECT_TRUE(answer.needs_search);
  EXPECT_EQ(answer.stand_in.value().plan().launches(0).kernel(), "plain");
}

TEST(Answer, ComesFromTheNearestSizeAndIsCheckedThere) {
  Simulation run(5);
  TunedAt512(run).Edit(5, {}, {{"n", 100000}});
  EXPECT_EQ(run.Winner(Fastest(4)), 4);
  run.Edit(5, {}, {{"n", 20000}});
  EXPECT_EQ(WgOf(run.Ask()), "4");
  EXPECT_TRUE(run.Ask().needs_search);

  run.Edit(5, {}, {{"n", 500}});
  Answer answer = run.Ask();
  EXPECT_EQ(WgOf(answer), "3");
  EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_NEIGHBOR);
  EXPECT_EQ(answer.best.neighbor_sizes().at("n"), 512);
  EXPECT_EQ(answer.best.plan().launches(0).arguments(2).scalar().integer(), 500);
  EXPECT_FALSE(answer.best.checked() || answer.best.has_profile() || answer.needs_search);

  Must(run.Check(Fastest(3)));
  answer = run.Ask();
  EXPECT_EQ(WgOf(answer), "3");
  EXPECT_TRUE(answer.best.checked() && answer.best.has_profile() && !answer.stand_in);
  EXPECT_EQ(run.Trials().size(), 2);
}

// A second strategy, which takes 1 ms after it has prepared for `prepare_millis`. The first takes
// 3, or 2 with WG=1.
Answer AfterTuningWithPreparation(Simulation& run, double prepare_millis) {
  run.Edit(3, {{"role = \"in\"", "role = \"in\"\nconstant = true"}, {"\"int(n)\"]", R"toml("int(n)"]
[[strategies]]
name = "ready"
source = "fast.cl"
prepared.packed = {type = "float", shape = ["n"]}
prepare = [{kernel = "pack", global = ["n"], args = ["x", "packed"]}]
launches = [{kernel = "ready", global = ["n"], args = ["packed", "y"]}])toml"}});
  const auto recording = [=](const Launch& launch) {
    if (launch.candidate.strategy == 0) return Took(Position(launch) == 1 ? 2 : 3);
    Outcome outcome = Took(1);
    outcome.prepare_time = absl::Milliseconds(prepare_millis);
    return outcome;
  };
  EXPECT_EQ(Must(run.Tune(recording)).best().strategy(), "ready");
  if (run.Ask().to_check) Must(run.Check(recording));
  return run.Ask();
}

TEST(Answer, OffersPlainRunsACheckedPlanThatPreparesNothing) {
  Simulation run(3);
  const Answer answer = AfterTuningWithPreparation(run, 5);
  EXPECT_EQ(answer.best.strategy(), "ready");
  const v1::Best unprepared = answer.unprepared.value_or(v1::Best());
  EXPECT_TRUE(unprepared.checked() && unprepared.has_verification() && !answer.to_check);
  EXPECT_EQ(unprepared.params().at("WG"), "1");
}

TEST(Answer, TakesThePlanForPlainRunsFromTheNeighborToo) {
  Simulation run(3);
  AfterTuningWithPreparation(run, 5);
  run.study = Must(run.study->AtSizes({{"n", 1100}}, Listing::kWhole));
  Must(run.Check([](const Launch& /*launch*/) { return Took(1); }));
  const Answer answer = run.Ask();
  EXPECT_EQ(answer.best.strategy(), "ready");
  const v1::Best unprepared = answer.unprepared.value_or(v1::Best());
  EXPECT_TRUE(unprepared.checked());
  EXPECT_EQ(unprepared.params().at("WG"), "1");
}

TEST(Answer, LetsPlainRunsPrepareWhereThatIsStillQuicker) {
  Simulation run(3);
  const Answer answer = AfterTuningWithPreparation(run, 0.5);
  EXPECT_FALSE(answer.unprepared || answer.to_check);
}

TEST(Answer, IsNeverANeighborsWinnerWhoseConstraintsFailHere) {
  const Edits divisible = {{"constraints = []", "constraints = ['WG < 3 or n % 16 == 0']"}};
  Simulation run(5);
  TunedAt512(run, divisible).Edit(5, divisible, {{"n", 500}});
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_DEFAULT);
  EXPECT_TRUE(run.Ask().needs_search);
  run.Edit(5, divisible, {{"n", 496}});
  EXPECT_EQ(WgOf(run.Ask()), "3");
}

TEST(Answer, DropsANeighborsWinnerThatIsWrongHereOnEveryFifthLaunch) {
  Simulation run(5);
  TunedAt512(run).Edit(5, {}, {{"n", 500}});
  Must(run.Check([](const Launch& launch) {
    const bool wrong = Position(launch) == 3 && launch.of_candidate % 5 == 4;
    return wrong ? Outcome{v1::TRIAL_STATUS_WRONG_RESULT} : Took(50);
  }));
  const Answer answer = run.Ask();
  EXPECT_EQ(WgOf(answer), "0");
  EXPECT_TRUE(answer.best.checked() && answer.needs_search);
}

TEST(Answer, KeepsACheckedPlanStandingInForANewerNeighbor) {
  Simulation run(5);
  TunedAt512(run).Edit(5, {}, {{"n", 3000}});
  Must(run.Check(Fastest(3)));
  const int64_t checked = run.Ask().best.trial_id();
  run.Edit(5, {}, {{"n", 4096}});
  EXPECT_EQ(run.Winner(Fastest(2)), 2);
  run.Edit(5, {}, {{"n", 3000}});
  EXPECT_EQ(WgOf(run.Ask()), "2");
  EXPECT_EQ(run.Ask().stand_in.value().trial_id(), checked);
  EXPECT_EQ(run.Ask().stand_in.value().params().at("WG"), "3");
}

TEST(Answer, IsNotARetiredWinnerAtAnySize) {
  for (const Edits& edit :
       std::vector<Edits>{{{"// fast", "// faster"}},
                          {{"SCALE 2", "SCALE 3"}},
                          {{"// plain", "// plainer"}},
                          {{"constraints = []", "options = '-cl-mad-enable'"}},
                          {{"role = \"out\"", "role = \"out\"\nrtol = 1e-6"}}}) {
    Simulation run(5);
    TunedAt512(run);
    for (const int64_t n : {512, 500}) {
      run.Edit(5, edit, {{"n", n}});
      EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_DEFAULT) << edit[0].second;
    }
  }
}

TEST(Answer, OfAnEarlierVersionIsServedButAsksForASearch) {
  Simulation run(5);
  TunedAt512(run);
  for (const int64_t n : {500, 512}) {
    run.Edit(6, {}, {{"n", n}});
    EXPECT_EQ(WgOf(run.Ask()), "3");
    EXPECT_TRUE(run.Ask().needs_search);
  }
  Must(run.Tune(Fastest(3)));
  EXPECT_FALSE(run.Ask().needs_search);
}

TEST(Pin, IsWhatNearbySizesBorrow) {
  Simulation run(5);
  TunedAt512(run);
  Must(run.store.SetPin(*run.study, run.Trials()[1].trial.id()));
  run.Edit(5, {}, {{"n", 500}});
  EXPECT_EQ(WgOf(run.Ask()), "1");
}

TEST(Answer, IsNotFromAnotherDriver) {
  Simulation run(5);
  v1::Device device = TestDevice();
  device.set_driver_version("2");
  TunedAt512(run).study =
      Must(MakeStudy(Edited({{"[64, 32]", "'range(5)'"}}), {{"n", 500}}, device));
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_DEFAULT);
}

TEST(Pin, HoldsAgainstAFasterWinnerButNotAgainstAFailure) {
  Simulation run(5);
  Must(run.store.SetPin(*run.study, Must(run.Tune(Fastest(3))).best().trial_id()));
  run.Edit(6);
  const auto newcomer = [](const Launch& launch) { return Took(Position(launch) == 5 ? 0.5 : 1); };
  EXPECT_EQ(run.Winner(newcomer), 3);
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_PINNED);

  StoredTrial pinned = run.Trials()[3];
  pinned.trial.set_status(v1::TRIAL_STATUS_WRONG_RESULT);
  Must(run.store.Save(*run.study, {&pinned}));
  EXPECT_EQ(WgOf(run.Ask()), "5");
}

TEST(Sharing, OneStalledSampleDoesNotRuleOutTheBest) {
  Simulation run(30);
  EXPECT_EQ(run.Winner([](const Launch& launch) {
    if (Position(launch) != 20) return Took(2);
    return Took(launch.of_candidate == 1 ? 50 : 1);
  }),
            20);
}

TEST(Sharing, SamplesFromASharedDeviceDoNotReplaceAWinner) {
  Simulation run(3);
  EXPECT_EQ(run.Winner(Fastest(1)), 1);
  run.Edit(4);
  bool shared = true;
  const auto newcomer = [&](const Launch& launch) {
    Outcome outcome = Took(Position(launch) == 3 ? 0.5 : 1);
    outcome.shared = shared;
    return outcome;
  };
  const v1::Best kept = Must(run.Tune(newcomer)).best();
  EXPECT_EQ(kept.params().at("WG"), "1");
  EXPECT_EQ(kept.profile().shared_sample_count(), kept.profile().sample_count());
  shared = false;
  EXPECT_EQ(run.Winner(newcomer), 3);
}

class DriftTest : public testing::Test {
 protected:
  bool Report(int count, double millis, bool judged = true) {
    return AddLiveSamples(live_, std::vector(count, absl::Milliseconds(millis)),
                          judged ? std::optional(absl::Milliseconds(1)) : std::nullopt,
                          absl::UnixEpoch());
  }

  v1::LiveSamples live_;
};

TEST_F(DriftTest, ALastingShiftCountsOnceInEachDirection) {
  EXPECT_TRUE(Report(50, 2));
  EXPECT_FALSE(Report(500, 2));
  EXPECT_TRUE(Report(50, 1));
  EXPECT_EQ(live_.times_ns_size(), kLiveSamplesKept);
}

TEST_F(DriftTest, OutliersAndBurstsAreNoShift) {
  EXPECT_FALSE(Report(1, 1000));
  for (int burst = 0; burst < 10; ++burst) {
    EXPECT_FALSE(Report(stats::kDriftWindow, 1.1));
    EXPECT_FALSE(Report(stats::kDriftWindow / 2, 30));
  }
}

TEST_F(DriftTest, WarmCachesAreNoShiftButLosingThemIs) {
  EXPECT_FALSE(Report(50, 0.4));
  EXPECT_TRUE(Report(50, 0.9));
}

TEST_F(DriftTest, TimesTakenWhileHoneSlowedTheDeviceAreKeptButShowNoShift) {
  EXPECT_FALSE(Report(100, 2, /*judged=*/false));
  EXPECT_FALSE(Report(1, 2));
  EXPECT_EQ(LiveProfile(live_, {}).value().sample_count(), 101);
}

}  // namespace
}  // namespace hone
