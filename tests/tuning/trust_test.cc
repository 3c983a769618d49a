// Whether the winner deserves to be one, under noise and drift.

#include "daemon/stats/compare.h"
#include "daemon/tuning/confirm.h"
#include "tests/tuning/simulation.h"

namespace hone {
namespace {

TEST(Trust, FindsOneFivePercentFasterAmongTwoHundredUnderTenPercentNoise) {
  constexpr int kSeeds = 40;
  int found = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    Simulation run(201, seed);
    const int faster = 1 + seed * 5;
    const int winner = run.Winner([&](const Launch& l) {
      return Took(run.Noise(0.1) * (Position(l) == faster ? 0.19 : 0.2));
    });
    found += winner == faster ? 1 : 0;
    EXPECT_LE(run.device->launch_count(), 201 * (kRaceSamplesPerContender + 10));
  }
  EXPECT_GE(found, 0.9 * kSeeds);
}

TEST(Trust, RarelyCallsAnEqualCandidateFaster) {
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

TEST(Trust, KeepsIncumbentOnTie) {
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

TEST(Trust, TheBestWinsThoughTheDeviceStartsAtHalfSpeed) {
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

TEST(Trust, TheBestWinsThoughTheDeviceSlowsDownWhileItIsTried) {
  Simulation run(100);
  EXPECT_EQ(run.Winner([&](const Launch& l) {
    const bool slow = l.of_device > 120 && l.of_device < 200;
    return Took(run.Noise(0.01) * (slow ? 2 : 1) * (Position(l) == 50 ? 1 : 1.1));
  }),
            50);
}

TEST(Trust, AnAlwaysThrottledDeviceGivesAFlaggedResult) {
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
