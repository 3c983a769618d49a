// Tests that the best candidate wins, and that no false claim is made, under noise and drift.

#include "core/stats/compare.h"
#include "daemon/tuning/confirm.h"
#include "daemon/tuning/decision.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

TEST(Noise, FindsOneFivePercentFasterAmongTwoHundredUnderTenPercentNoise) {
  constexpr int kSeeds = 40;
  int found = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    Simulation run(201, seed);
    const int faster = 1 + seed * 5;
    const int winner = run.Winner([&](const Launch& l) {
      return Took(run.Noise(0.1) * (Position(l) == faster ? 0.19 : 0.2));
    });
    found += winner == faster ? 1 : 0;
    EXPECT_LE(run.device->launch_count(), 201 * (kEliminationSamplesPerContender + 10));
  }
  EXPECT_GE(found, 0.9 * kSeeds);
}

TEST(Noise, RarelyCallsAnEqualCandidateFaster) {
  constexpr int kStudies = 1000;
  int false_claims = 0;
  for (int seed = 0; seed < kStudies; ++seed) {
    Simulation run(8, seed);
    run.options.budget = absl::Seconds(1);
    const v1::Best best =
        Must(run.Tune([&](const Launch&) { return Took(8 * run.Noise(0.1)); })).best();
    false_claims += best.is_default() ? 0 : 1;
  }
  EXPECT_LE(false_claims, stats::kFalseClaimRate * kStudies);
}

TEST(Noise, AmongFiveEqualFinalistsAtMostOneFinalInTwentyClaimsADifference) {
  constexpr int kFinals = 10'000;
  Simulation noise(1);
  std::vector<Trial> trials(5);
  int false_claims = 0;
  for (int study = 0; study < kFinals; ++study) {
    std::vector<Finalist> finalists;
    for (Trial& trial : trials) {
      Finalist& finalist = finalists.emplace_back(Finalist{.trial = &trial});
      for (int round = 0; round < 11 + study % 30; ++round) {
        finalist.scores.push_back(noise.Noise(0.1));
      }
    }
    const v1::Promotion won = DecideWinner(finalists, nullptr, nullptr, nullptr);
    false_claims += won.evidence().ties_size() < 4 ? 1 : 0;
  }
  EXPECT_LE(false_claims, stats::kFalseClaimRate * kFinals);
}

TEST(Noise, ASlowFinalHasEnoughRoundsToSeparateItsFinalists) {
  Simulation run(5);
  const v1::Evidence evidence =
      Must(run.Tune([&](const Launch& l) {
        const bool is_screening = l.of_candidate < (Position(l) == 0 ? 1 : 3);
        return Took(run.Noise(0.001) * (is_screening ? 100 : 110 - 2 * Position(l)));
      }))
          .best()
          .evidence();
  EXPECT_EQ(evidence.speedup_over_default().verdict(), v1::VERDICT_FASTER);
  EXPECT_EQ(evidence.ties_size(), 0);
}

TEST(Noise, ClaimsNoSpeedupOverADefaultWhoseFirstSamplesWereDisturbed) {
  Simulation run(2);
  const v1::Best best = Must(run.Tune([&](const Launch& l) {
                          return Took(run.Noise(0.01) * (l.of_device < 3 ? 100 : 10));
                        })).best();
  EXPECT_TRUE(best.is_default());
}

TEST(Noise, ASpeedupComesFromTheSameRounds) {
  for (const double millis : {50, 5000}) {
    Simulation run(2);
    const auto at_pace = [&](double pace) {
      return [=](const Launch& l) { return Took(pace * (Position(l) == 0 ? millis : 10)); };
    };
    Must(run.Tune(at_pace(1)));
    const v1::Evidence evidence = Must(run.Tune(at_pace(1.9))).best().evidence();
    EXPECT_NEAR(evidence.speedup_over_default().ratio(), millis / 10, 1e-6);
  }
}

TEST(Noise, AnOldFinalOnAFasterDeviceDoesNotHideABetterCandidate) {
  for (const bool is_cut_short : {false, true}) {
    Simulation run(8);
    EXPECT_EQ(run.Winner(Fastest(3)), 3);
    run.Edit(20);
    const auto slower_device = [](const Launch& l) {
      return Took(4 * (Position(l) == 12 ? 0.8 : Position(l) == 3 ? 1 : 2));
    };
    if (is_cut_short) {
      const auto cancelled = run.Tune([&](const Launch& l) -> absl::StatusOr<Outcome> {
        if (Position(l) == 19) return absl::CancelledError();
        return slower_device(l);
      });
      EXPECT_FALSE(cancelled.ok());
    }
    EXPECT_EQ(run.Winner(slower_device), 12);
  }
}

TEST(Noise, KeepsIncumbentOnTie) {
  Simulation run(2);
  const auto recording = [&](const Launch& l) {
    return Took(run.Noise(0.02) * (Position(l) == 0 ? 9 : 3));
  };
  EXPECT_EQ(run.Winner(recording), 1);
  run.Edit(4);
  const v1::Best best = Must(run.Tune(recording)).best();
  EXPECT_EQ(best.params().at("WG"), "1");
  EXPECT_EQ(best.evidence().ties_size(), 2);
}

TEST(Noise, TheBestWinsThoughTheDeviceStartsAtHalfSpeed) {
  for (const int count : {3, 10, 16, 30, 100}) {
    for (const int best : {0, 2}) {
      Simulation run(count, count);
      EXPECT_EQ(run.Winner([&](const Launch& l) {
        return Took(run.Noise(0.01) * (l.of_device < 50 ? 2 : 1) * (Position(l) == best ? 1 : 1.1));
      }),
                best)
          << count;
    }
  }
}

TEST(Noise, TheBestWinsThoughTheDeviceSlowsDownWhileItIsTried) {
  Simulation run(100);
  EXPECT_EQ(run.Winner([&](const Launch& l) {
    const bool slow = l.of_device > 120 && l.of_device < 200;
    return Took(run.Noise(0.01) * (slow ? 2 : 1) * (Position(l) == 50 ? 1 : 1.1));
  }),
            50);
}

// Of the best's first four runs, its check and three samples, those in the mask's bits stall. The
// leader before it is so slow that a stalled run is ahead too, or so fast that it is behind.
TEST(Noise, StallsDoNotRuleOutACandidateThatOneSampleShowsTheBest) {
  for (const double first_millis : {9.0, 1.3}) {
    for (const unsigned stalled : {0b0010, 0b0100, 0b0101, 0b1010, 0b1100, 0b1101}) {
      Simulation run(3);
      EXPECT_EQ(run.Winner([&](const Launch& l) {
        if (Position(l) != 1) return Took(Position(l) == 0 ? first_millis : 1.2);
        return Took(l.of_candidate < 4 && (stalled >> l.of_candidate & 1) != 0 ? 8 : 0.2);
      }),
                1)
          << first_millis << " " << stalled;
    }
  }
}

TEST(Noise, StallsInAJobThatWasCutShortDoNotRuleOutTheBest) {
  Simulation run(4);
  const auto quiet = [](const Launch& l) { return Took(Position(l) == 1 ? 0.2 : 0.5); };
  const auto cancelled = run.Tune([&](const Launch& l) -> absl::StatusOr<Outcome> {
    if (Position(l) == 3) return absl::CancelledError();
    return Position(l) == 1 && l.of_candidate > 1 ? Took(8) : quiet(l);
  });
  EXPECT_FALSE(cancelled.ok());
  EXPECT_EQ(run.Winner(quiet), 1);
}

TEST(Noise, OneStallDoesNotSpoilATrialsMedian) {
  Simulation run(3);
  Must(run.Tune([](const Launch& l) {
    if (Position(l) != 1) return Took(Position(l) == 0 ? 9 : 0.1);
    return Took(l.of_candidate == 1 ? 8 : 1);
  }));
  EXPECT_EQ(run.Trials()[1].median_score, 0.001);
}

// In one tune of a hundred, both the best's check and its only sample wait.
TEST(Noise, FindsTheBestWhereOneRunInTenWaitsForAnotherProgram) {
  constexpr int kSeeds = 200;
  // Each of the others is faster than the one before by this ratio, down to 0.25 ms.
  for (const double step : {2.0, 1.1}) {
    int found = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      Simulation run(6, seed);
      const int best = 1 + seed % 5;
      const int winner = run.Winner([&](const Launch& l) {
        const bool waits = std::bernoulli_distribution(0.1)(run.rng);
        const double wait = waits ? std::uniform_real_distribution(2.0, 8.0)(run.rng) : 0;
        const double millis = Position(l) == best ? 0.2 : 0.25 * std::pow(step, 5 - Position(l));
        return Took(wait + run.Noise(0.02) * millis);
      });
      found += winner == best ? 1 : 0;
    }
    EXPECT_GE(found, 0.96 * kSeeds) << step;
  }
}

TEST(Noise, AnAlwaysThrottledDeviceGivesAFlaggedResult) {
  Simulation run(3);
  const v1::Best best =
      Must(run.Tune([](const Launch& l) {
        return Outcome{.time = absl::Milliseconds(9 - Position(l)), .throttled = true};
      })).best();
  EXPECT_EQ(best.params().at("WG"), "2");
  EXPECT_EQ(best.profile().throttled_sample_count(), best.profile().sample_count());
}

}  // namespace
}  // namespace hone
