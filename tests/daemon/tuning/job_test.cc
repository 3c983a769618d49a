#include "core/base/durations.h"
#include "daemon/tuning/history.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

Outcome FasterFurtherOn(const Launch& launch) { return Took(10.0 / (1 + Position(launch))); }

Outcome Wrong(std::vector<double> fingerprint) {
  return {.status = v1::TRIAL_STATUS_WRONG_RESULT,
          .detail = "y[0] is off",
          .fingerprint = std::move(fingerprint)};
}

TEST(Job, ProfilesTheWinnerFromItsFinalRoundsAlone) {
  Simulation run(3);
  const v1::Best best = Must(run.Tune([](const Launch& launch) {
                          const bool lucky = launch.of_candidate < 3;
                          return Took(Position(launch) == 1 ? (lucky ? 1 : 2) : 10);
                        })).best();
  EXPECT_EQ(best.provenance(), v1::PROVENANCE_TUNED);
  EXPECT_EQ(FromProto(best.profile().min_time()), absl::Milliseconds(2));
  EXPECT_DOUBLE_EQ(best.profile().memory_bandwidth_gbps(), 8000 / 2e6);
  EXPECT_DOUBLE_EQ(best.evidence().speedup_over_default().ratio(), 5);
  EXPECT_EQ(FromProto(run.Trials()[1].trial.samples(0).time()), absl::Milliseconds(1));
}

TEST(Job, TriesTheDefaultFirstHoweverSmallTheBudget) {
  Simulation run(50);
  run.options = {.budget = absl::Nanoseconds(1), .search = SearchMethod::kRandom};
  run.build_slots = 8;
  run.build_time = absl::Seconds(1);
  const v1::TuneResult result = Must(run.Tune(FasterFurtherOn));
  EXPECT_TRUE(result.best().is_default());
  EXPECT_EQ(result.job().stop_reason(), v1::STOP_REASON_BUDGET);
}

TEST(Job, LaunchesASlowCandidateAtMostThreeTimes) {
  for (const int slow : {0, 1}) {
    Simulation run(2);
    EXPECT_NE(run.Winner([&](const Launch& l) { return Took(Position(l) == slow ? 2000 : 0.005); }),
              slow);
    EXPECT_LE(run.Launches(slow), 3);
  }
}

TEST(Job, LaunchesALoserOnceOnlyWhereChecksHaveAgreedWithSamples) {
  for (const double cost_of_checking : {1.0, 1.1}) {
    Simulation run(30);
    run.Winner([&](const Launch& launch) {
      return Took((Position(launch) == 0 ? 1 : 3) * (launch.is_check ? cost_of_checking : 1));
    });
    EXPECT_EQ(run.Launches(5), 2);
    EXPECT_EQ(run.Launches(29), cost_of_checking == 1 ? 1 : 2);
  }
}

TEST(Job, KeepsTheBestThoughItsCheckStallsOnAQuietDevice) {
  Simulation run(30);
  EXPECT_EQ(run.Winner([](const Launch& launch) {
    if (Position(launch) == 29) return Took(launch.of_candidate == 0 ? 1.1 : 0.9);
    return Took(Position(launch) == 0 ? 1 : 3);
  }),
            29);
}

TEST(Job, SearchesOnIfATrialGainsAfterItHadConverged) {
  const auto count_trials = [](int gain_at) {
    Simulation run(1000);
    run.options.search = SearchMethod::kModel;
    run.build_slots = 16;
    std::map<Candidate, int> order;
    const v1::TuneResult result = Must(run.Tune([&](const Launch& launch) {
      const int place = order.try_emplace(launch.candidate, order.size() + 1).first->second;
      return Took(place == gain_at ? 1 : 2);
    }));
    return result.job().new_trial_count();
  };
  const int without_gain = count_trials(0);
  EXPECT_GE(count_trials(without_gain), without_gain + 45);
}

// Two strategies of `count` candidates each. The first has the default.
void UseTwoStrategies(Simulation& run, int count) {
  const std::string both = absl::StrCat("[[strategies]]\nparams.WG = 'range(", count, R"()'
name = "other"
source = "fast.cl"
launches = [{ kernel = "other", global = ["n"], args = ["x", "y"] }]
[[strategies]])");
  run.Edit(count, {{"[[strategies]]", both}});
}

TEST(Job, LetsAStrategyThatIsFarBehindWaitForTheOthers) {
  Simulation run(6);
  UseTwoStrategies(run, 6);
  run.build_slots = 20;
  std::string order;
  Must(run.Tune([&](const Launch& launch) {
    if (launch.of_candidate == 0) order += std::to_string(launch.candidate.strategy);
    return Took(launch.candidate.strategy == 0 ? 50 : 1);
  }));
  EXPECT_EQ(order, "011111100000");
}

// A default search of two strategies with 200 candidates each.
class CostlyStrategy : public testing::TestWithParam<int> {
 protected:
  CostlyStrategy() {
    UseTwoStrategies(run_, 200);
    run_.options.search = SearchMethod::kModel;
    run_.build_slots = GetParam();
    run_.build_time = absl::Milliseconds(300);
  }

  // `millis` gives the times of one strategy. The other's best takes 1 ms.
  v1::TuneResult Tune(int strategy, const std::function<double(int position)>& millis) {
    return Must(run_.Tune([&](const Launch& launch) {
      if (launch.candidate.strategy != strategy)
        return Took(1 + std::abs(Position(launch) - 120) / 50.0);
      if (launch.of_candidate == 0) ++costly_trial_count_;
      return Took(millis(Position(launch)));
    }));
  }

  Simulation run_{1};
  int costly_trial_count_ = 0;
};

INSTANTIATE_TEST_SUITE_P(BuildSlots, CostlyStrategy, testing::Values(3, 22));

TEST_P(CostlyStrategy, GetsAShortLookThoughItHasTheDefault) {
  const v1::TuneResult result = Tune(0, [](int) { return 2900; });
  EXPECT_EQ(result.best().params().at("WG"), "120");
  EXPECT_EQ(result.job().stop_reason(), v1::STOP_REASON_CONVERGED);
  EXPECT_LE(costly_trial_count_, 3);
}

TEST(Job, EndsASmallSearchOnceOnlyAHopelessStrategyWithLongRunsIsLeft) {
  Simulation run(25);
  UseTwoStrategies(run, 25);
  run.options.search = SearchMethod::kModel;
  const auto result =
      Must(run.Tune([](const Launch& l) { return Took(l.candidate.strategy == 0 ? 2900 : 1); }));
  EXPECT_EQ(result.job().stop_reason(), v1::STOP_REASON_CONVERGED);
  EXPECT_THAT(result.job().new_trial_count(), testing::AllOf(testing::Ge(27), testing::Le(29)));
}

TEST_P(CostlyStrategy, LeavesTheOtherItsTrialsThoughAllItsCandidatesHang) {
  const v1::TuneResult result = Tune(1, [](int) { return 1e9; });
  EXPECT_EQ(result.best().params().at("WG"), "120");
  EXPECT_GE(result.job().new_trial_count() - costly_trial_count_, 40);
}

TEST_P(CostlyStrategy, WinsThoughItsFirstCandidateHangs) {
  const v1::TuneResult result = Tune(0, [](int position) { return position == 0 ? 1e9 : 0.5; });
  EXPECT_EQ(result.best().strategy(), "other");
}

TEST(Job, TriesEveryCandidateThatWasSetAsideIfItDoesNotStopEarly) {
  Simulation run(8);
  UseTwoStrategies(run, 8);
  run.build_slots = 22;
  const auto result =
      Must(run.Tune([](const Launch& l) { return Took(l.candidate.strategy == 0 ? 600 : 1); }));
  EXPECT_EQ(result.job().new_trial_count(), 16);
  EXPECT_EQ(result.job().stop_reason(), v1::STOP_REASON_EXHAUSTED);
}

TEST(Job, GivesTheSecondTrialToAnotherStrategyThanTheDefaults) {
  Simulation run(6);
  UseTwoStrategies(run, 6);
  run.options.search = SearchMethod::kModel;
  run.options.trial_limit = 2;
  const auto result =
      Must(run.Tune([](const Launch& l) { return Took(l.candidate.strategy == 0 ? 2 : 1); }));
  EXPECT_EQ(result.best().strategy(), "fast");
}

TEST(Job, GivesASlowFinalistThatIsAloneThreeRounds) {
  Simulation run(1);
  EXPECT_EQ(
      Must(run.Tune([](const Launch&) { return Took(2500); })).best().profile().sample_count(), 3);
}

TEST(Job, GroupsTheReasonsWhenEveryCandidateFails) {
  Simulation run(5);
  const auto result = run.Tune([](const Launch& launch) {
    return Position(launch) < 2 ? Outcome{v1::TRIAL_STATUS_CRASHED, "SIGSEGV\nmore"}
                                : Wrong({1.0 * Position(launch)});
  });
  EXPECT_EQ(ErrorOf(result),
            "no candidate of scale passed, of 5 tried\n"
            "  3 WRONG_RESULT, such as fast WG=2: y[0] is off (hone try scale --trial 3)\n"
            "  2 CRASHED, such as fast WG=0: SIGSEGV (hone try scale --trial 1)");
  EXPECT_EQ(ErrorOf(FindBest(run.store, *run.study)), ErrorOf(result));
}

TEST(Job, SaysWhenCandidatesAgreeWithEachOtherButNotTheReference) {
  Simulation run(3);
  EXPECT_THAT(ErrorOf(run.Tune([&](const Launch&) { return Wrong({3 * run.Noise(1e-6), 0}); })),
              HasSubstr("agree with each other but not with the reference"));
}

TEST(Job, DoesNotPromoteACandidateThatIsWrongOnEveryFifthLaunch) {
  for (int phase = 0; phase < 5; ++phase) {
    Simulation run(3);
    EXPECT_EQ(run.Winner([&](const Launch& launch) {
      const bool is_wrong = Position(launch) == 2 && launch.of_candidate % 5 == phase;
      return is_wrong && launch.is_check ? Wrong({}) : Took(1000.0 / (1 + 9 * Position(launch)));
    }),
              1);
  }
}

TEST(Job, DoesNotPromoteACandidateThatIsRightOnlyOnTheFirstInputs) {
  Simulation run(3);
  EXPECT_EQ(run.Winner([](const Launch& launch) {
    return Position(launch) == 2 && launch.input_sets > 1 ? Wrong({}) : FasterFurtherOn(launch);
  }),
            1);
}

TEST(Job, NeverServesAWinnerThatHasFailedSince) {
  Simulation run(2);
  EXPECT_EQ(run.Winner(FasterFurtherOn), 1);
  EXPECT_EQ(run.Winner([](const Launch& l) { return Position(l) == 1 ? Wrong({}) : Took(10); }), 0);
  EXPECT_EQ(Must(FindBest(run.store, *run.study)).params().at("WG"), "0");
}

TEST(Job, TimestampsThatDoNotAdvanceNeverWin) {
  Simulation run(4);
  EXPECT_EQ(run.Winner([](const Launch& launch) {
    if (Position(launch) == 3) return Took(launch.of_candidate == 1 ? 0.001 : 0);
    return Took(Position(launch) == 0 ? 5 : -Position(launch) + 1);
  }),
            0);
  EXPECT_THAT(ErrorOf(Simulation(2).Tune([](const Launch&) { return Took(0); })),
              HasSubstr("no usable time"));
}

TEST(Job, GoesOnFromWhatACancelledJobMeasured) {
  Simulation run(100);
  const auto cancelled = run.Tune([](const Launch& launch) -> absl::StatusOr<Outcome> {
    if (Position(launch) == 20 && !launch.is_check) return absl::CancelledError();
    return Position(launch) == 0 ? Outcome{v1::TRIAL_STATUS_CRASHED} : Took(50);
  });
  EXPECT_TRUE(absl::IsCancelled(cancelled.status()));
  EXPECT_EQ(run.Trials().size(), 20);
  const v1::Best meanwhile = Must(FindBest(run.store, *run.study));
  EXPECT_EQ(meanwhile.provenance(), v1::PROVENANCE_DEFAULT);
  EXPECT_EQ(meanwhile.params().at("WG"), "1");
  EXPECT_FALSE(meanwhile.checked());

  EXPECT_EQ(Must(run.Tune(FasterFurtherOn)).job().new_trial_count(), 80);
  EXPECT_EQ(run.Launches(0), 0);
  EXPECT_EQ(run.Launches(19), 0);
}

TEST(Job, RetriesATimedOutTrialOnlyUnderALongerTimeout) {
  Simulation run(2);
  run.Winner([](const Launch& l) {
    return Position(l) == 1 ? Outcome{v1::TRIAL_STATUS_TIMED_OUT} : Took(9);
  });
  EXPECT_EQ(run.Winner(FasterFurtherOn), 0);
  run.options.timeout *= 2;
  EXPECT_EQ(run.Winner(FasterFurtherOn), 1);
  EXPECT_EQ(run.Trials().size(), 2);
}

TEST(Job, AShortTimeoutDoesNotUndoTrialsThatHavePassed) {
  Simulation run(2);
  EXPECT_EQ(run.Winner(FasterFurtherOn), 1);
  run.options.timeout = absl::Milliseconds(1);
  EXPECT_EQ(run.Winner(FasterFurtherOn), 1);
}

TEST(Job, RetriesFailuresFirstWhenAsked) {
  Simulation run(50);
  run.options.trial_limit = 20;
  EXPECT_EQ(run.Winner(
                [](const Launch& l) { return Position(l) == 19 ? Wrong({}) : FasterFurtherOn(l); }),
            18);
  run.options = {.trial_limit = 1, .search = SearchMethod::kRandom, .retry_failed = true};
  EXPECT_EQ(run.Winner(FasterFurtherOn), 19);
}

TEST(Job, ANewVersionInheritsTheFastestWinnerAndNotTheLatest) {
  Simulation run(5);
  EXPECT_EQ(run.Winner(FasterFurtherOn), 4);
  run.Edit(1);
  EXPECT_EQ(run.Winner(FasterFurtherOn), 0);
  run.Edit(6);
  EXPECT_EQ(Must(FindBest(run.store, *run.study)).params().at("WG"), "4");
}

TEST(Job, ExploresOnlyANewValueAndRetimesTheIncumbent) {
  Simulation run(2);
  const auto recording = [](const Launch& l) {
    return Took(Position(l) == 0 ? 40 : 11 - Position(l));
  };
  run.Winner(recording);
  const std::shared_ptr<const Study> narrow = run.study;
  run.Edit(3);
  const v1::TuneResult result = Must(run.Tune(recording));
  EXPECT_EQ(result.job().new_trial_count(), 1);
  EXPECT_GT(run.Launches(1), 8);
  EXPECT_EQ(result.best().evidence().speedup_over_incumbent().verdict(), v1::VERDICT_FASTER);
  // The earlier manifest of the same name keeps its own answer.
  EXPECT_EQ(Must(FindBest(run.store, *narrow)).params().at("WG"), "1");
}

TEST(Job, RetiredTrialsAreNotServedButGuideTheSearch) {
  Simulation run(40);
  const auto recording = [](const Launch& l) { return Took(1 + std::abs(Position(l) - 29)); };
  EXPECT_EQ(run.Winner(recording), 29);
  run.options = {.trial_limit = 3, .lockstep = true};
  run.Edit(40, {{"// fast", "// edited"}});
  EXPECT_EQ(Must(FindBest(run.store, *run.study)).provenance(), v1::PROVENANCE_DEFAULT);
  EXPECT_NEAR(run.Winner(recording), 29, 1);
  run.Edit(40, {}, {{"n", 4000}});
  EXPECT_EQ(Must(LoadHistory(run.store, *run.study)).size(), 1);
  EXPECT_NEAR(run.Winner(recording), 29, 1);
}

TEST(Job, StopsByItselfUnlessToldNotTo) {
  const auto flat = [](const Launch&) { return Took(20); };
  Simulation run(2000);
  run.options = {.budget = absl::InfiniteDuration(), .trial_limit = 600, .lockstep = true};
  EXPECT_EQ(Must(run.Tune(flat)).job().stop_reason(), v1::STOP_REASON_CONVERGED);
  run.options.early_stop = false;
  run.options.trial_limit = 10;
  EXPECT_EQ(Must(run.Tune(flat)).job().stop_reason(), v1::STOP_REASON_TRIAL_LIMIT);
}

TEST(Job, RepeatsFromItsSeed) {
  const auto order = [](uint64_t seed) {
    Simulation run(300, seed);
    run.options = {.trial_limit = 25, .seed = seed, .lockstep = true};
    run.build_slots = 6;
    run.Winner([&](const Launch& l) { return Took(run.Noise(0.05) * (20 + Position(l) % 17)); });
    std::vector<Params> tried;
    for (const StoredTrial& stored : run.Trials()) tried.push_back(stored.params());
    return tried;
  };
  EXPECT_EQ(order(4), order(4));
  EXPECT_NE(order(4), order(5));
}

}  // namespace
}  // namespace hone
