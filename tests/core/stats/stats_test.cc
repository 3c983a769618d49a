#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "core/stats/compare.h"
#include "core/stats/elimination.h"
#include "core/stats/summary.h"

namespace hone::stats {
namespace {

using Times = std::vector<double>;

// In nanoseconds.
double Milliseconds(double count) { return 1e6 * count; }

Times Noisy(std::mt19937& rng, int count, double millis, double noise) {
  Times times(count);
  for (double& time : times) {
    time = Milliseconds(millis * std::exp(std::normal_distribution(0.0, noise)(rng)));
  }
  return times;
}

TEST(Summary, MatchesFiguresWorkedByHand) {
  Times times;
  for (const int millis : {9, 2, 4, 4, 5, 4, 5, 7}) times.push_back(Milliseconds(millis));
  const Summary summary = Summarize(times);
  EXPECT_EQ(summary.mean, Milliseconds(5));
  EXPECT_EQ(summary.median, Milliseconds(4.5));
  EXPECT_NEAR(summary.p95, 8'300'000, 0.5);
  EXPECT_NEAR(summary.deviation.value(), 2'138'090, 0.5);  // The root of 32 / 7.
  EXPECT_EQ(summary.median_interval, std::pair(Milliseconds(2), Milliseconds(9)));
  EXPECT_THAT(MakeHistogram(times).counts, testing::ElementsAre(1, 0, 3, 2, 0, 1, 0, 1));
}

TEST(Summary, OneSampleHasNoDeviationOrInterval) {
  const Summary summary = Summarize({Milliseconds(3)});
  EXPECT_EQ(summary.p99, Milliseconds(3));
  EXPECT_EQ(summary.deviation, std::nullopt);
  EXPECT_EQ(summary.median_interval, std::nullopt);
}

TEST(Summary, MedianIntervalOfAHundredRunsFromThe40thToThe61st) {
  Times times;
  for (int k = 1; k <= 100; ++k) times.push_back(Milliseconds(k));
  EXPECT_EQ(Summarize(times).median_interval, std::pair(Milliseconds(40), Milliseconds(61)));
}

TEST(Summary, AStallDoesNotFlattenTheHistogram) {
  std::mt19937 rng(1);
  Times times = Noisy(rng, 99, 1, 0.02);
  times.push_back(Milliseconds(50));
  const std::vector<int> counts = MakeHistogram(times).counts;
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 100);
  EXPECT_LT(std::ranges::max(counts), 50);
}

TEST(Compare, SeesThroughDriftThatBothShare) {
  Times slow;
  Times fast;
  for (int round = 0; round < 10; ++round) {
    slow.push_back(Milliseconds(100 + 20 * round));
    fast.push_back(slow.back() / 1.02);
  }
  EXPECT_NEAR(Compare(slow, fast, 0.05).speedup, 1.02, 1e-6);
  EXPECT_EQ(Compare(slow, fast, 0.05).verdict, Verdict::kFaster);
  EXPECT_EQ(Compare(fast, slow, 0.05).verdict, Verdict::kSlower);
}

TEST(Compare, CallsTooFewRoundsOrATinyGapATie) {
  EXPECT_EQ(Compare(Times(5, Milliseconds(9)), Times(5, Milliseconds(1)), 0.05).verdict,
            Verdict::kTie);
  EXPECT_EQ(Compare(Times(6, Milliseconds(9)), Times(6, Milliseconds(1)), 0.05).verdict,
            Verdict::kFaster);
  EXPECT_EQ(Compare(Times(50, Milliseconds(1001)), Times(50, Milliseconds(1000)), 0.05).verdict,
            Verdict::kTie);
}

TEST(Compare, TimesThatAreNotPositiveNeverWin) {
  EXPECT_EQ(Compare(Times(20, Milliseconds(1)), Times(20, Milliseconds(0)), 0.05).verdict,
            Verdict::kTie);
}

TEST(Compare, IntervalMissesAsOftenAsStated) {
  std::mt19937 rng(2);
  int misses = 0;
  for (int round = 0; round < 2000; ++round) {
    const Times slow = Noisy(rng, 15, 1.1, 0.1);
    const auto [lower, upper] = Compare(slow, Noisy(rng, 15, 1, 0.1), 0.05).interval.value();
    misses += lower > 1.1 || upper < 1.1 ? 1 : 0;
  }
  EXPECT_NEAR(misses, 96, 30);
}

// Contenders 0 and 2 always take 20 and 15 ms. Contender 1 takes `first_millis` in the first round.
Elimination AmongSteadyContenders(double first_millis, double later_millis) {
  Elimination elimination(3, 2);
  for (int round = 0; !elimination.finished(); ++round) {
    elimination.Record(0, Milliseconds(20));
    elimination.Record(1, Milliseconds(round == 0 ? first_millis : later_millis));
    elimination.Record(2, Milliseconds(15));
    elimination.EndRound(0);
  }
  return elimination;
}

TEST(Elimination, DropsAContenderThatTrailsBeyondTheNoiseButNotForOneStall) {
  EXPECT_EQ(AmongSteadyContenders(100, 10).Ranking(), (std::vector{1, 2, 0}));
}

TEST(Elimination, KeepsAContenderWhoseOnlySampleWithoutAStallIsTheBest) {
  EXPECT_EQ(AmongSteadyContenders(10, 100).remaining(), (std::vector{2, 1}));
}

TEST(Elimination, EndsWithItsBudgetAmongEquals) {
  std::mt19937 rng(3);
  Elimination elimination(64, 4);
  double samples = 0;
  while (!elimination.finished()) {
    for (const int contender : elimination.remaining()) {
      elimination.Record(contender, Noisy(rng, 1, 1, 0.1)[0]);
      ++samples;
    }
    elimination.EndRound(samples / 1000);
  }
  EXPECT_EQ(elimination.remaining().size(), 4);
  EXPECT_LE(samples, 1064);
}

}  // namespace
}  // namespace hone::stats
