#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/search/searcher.h"
#include "tests/core/search/synthetic.h"

namespace hone {
namespace {

PastStudy Sampled(const Space& space, int centre, int trials) {
  Search search({space}, {SearchMethod::kRandom});
  PastStudy study;
  for (const Candidate& tried : search.Run(BowlTiming, trials).tried) {
    study.push_back({space.name(), space.ToParams(tried.choice), Bowl(tried.choice, centre)});
  }
  return study;
}

TEST(ModelSearcher, FindsTheOptimumInAFewTrials) {
  EXPECT_LT(Search({Grid(4)}).Run(BowlTiming, 50).best, 1.1);
}

TEST(ModelSearcher, FindsTheOptimumWithManyResultsPending) {
  EXPECT_LT(Search({Grid(4)}).Run(BowlTiming, 100, 16).best, 1.1);
}

TEST(ModelSearcher, BeatsRandomSearchAmongABillionCandidates) {
  EXPECT_LT(Search({Grid(9)}).Run(BowlTiming, 80).best,
            Search({Grid(9)}, {SearchMethod::kRandom}).Run(BowlTiming, 1000).best);
}

TEST(ModelSearcher, ClosesInOnOneOfManyValues) {
  const TimingFunction timing = [](const Candidate& c) { return Bowl(c.choice, 7776); };
  EXPECT_LT(Search({MakeSpace({{"n", "range(1, 100001)"}})}).Run(timing, 30).best, 1.01);
}

TEST(ModelSearcher, HandlesEveryKindOfValue) {
  const Space space = MakeSpace({{"type", "['half', 'float', 'float4', 'double']"},
                                 {"shift", "[-4, -1, 0, 1, 8]"},
                                 {"scale", "[1e-9, 0.5, 2.0, 1e300]"},
                                 {"mixed", "[0, 'auto', 1.5, 4]"},
                                 {"only", "[0]"}});
  const TimingFunction timing = [](const Candidate& c) {
    return Bowl({c.choice.begin(), c.choice.end() - 1});
  };
  EXPECT_EQ(Search({space}).Run(timing, 60).best, 1);
}

TEST(ModelSearcher, OvercomesItsPreferenceForAlignedSizes) {
  const Space space = MakeSpace({{"a", "range(1, 101)"}, {"b", "range(1, 101)"}});
  const TimingFunction timing = [](const Candidate& c) {
    return Bowl(c.choice, 22) + (c.choice[0] % 2 == 1 ? 1 : 0);
  };
  EXPECT_LT(Search({space}).Run(timing, 80).best, 1.05);
}

TEST(ModelSearcher, LearnsSoonerFromTheAmountsThatConstraintsCompute) {
  const TimingFunction timing = [](const Candidate& c) {
    const auto mismatch = [&](int first, double best) {
      return std::abs(std::log((c.choice[first] + 1) * (c.choice[first + 1] + 1) / best));
    };
    return 1 + mismatch(0, 12) + mismatch(2, 30) + mismatch(4, 18);
  };
  const auto total_loss = [&](const Space& space) {
    double total = 0;
    for (uint64_t seed = 0; seed < 10; ++seed)
      total += Search({space}, {.seed = seed}).Run(timing, 64, 16).best - 1;
    return total;
  };
  const Space constrained = Grid(6, {"p0 * p1 <= 100", "p2 * p3 <= 100", "p4 * p5 <= 100"});
  EXPECT_LT(total_loss(constrained), 0.9 * total_loss(Grid(6)));
}

TEST(ModelSearcher, LearnsToAvoidFailures) {
  const auto fails = [](const Candidate& c) { return c.choice[0] + c.choice[1] > 6; };  // 72%
  const TimingFunction timing = [&](const Candidate& c) {
    return fails(c) ? std::nullopt : BowlTiming(c);
  };
  Search search({Grid(4)});
  EXPECT_LT(std::ranges::count_if(search.Run(timing, 60).tried, fails), 25);
  EXPECT_LT(search.best, 1.2);
}

TEST(ModelSearcher, UsesThousandsOfEarlierResults) {
  Search search({Grid(5)});
  Search earlier({Grid(5)}, {SearchMethod::kRandom});
  for (const Candidate& tried : earlier.Run(BowlTiming, 5000).tried) {
    search.searcher->Observe(tried, BowlTiming(tried));
  }
  EXPECT_FALSE(search.searcher->Converged());
  EXPECT_EQ(search.Run(BowlTiming, 10).best, 1);
}

TEST(ModelSearcher, FavorsTheFasterStrategyWithoutStarvingTheOther) {
  const TimingFunction timing = [](const Candidate& c) {
    return Bowl(c.choice) * (c.strategy ? 1 : 5);
  };
  Search search({Grid(3), Grid(3)});
  EXPECT_GT(search.Run(timing, 80).TrialsOf(1), 50);
  EXPECT_GT(search.TrialsOf(0), 10);
}

TEST(ModelSearcher, ReturnsToAStrategyThatStartedBadly) {
  int failures_left = 10;
  const TimingFunction timing = [&](const Candidate& c) -> std::optional<double> {
    if (c.strategy == 0) return 10 * Bowl(c.choice);
    return failures_left-- > 0 ? std::nullopt : BowlTiming(c);
  };
  EXPECT_LT(Search({Grid(3), Grid(3)}).Run(timing, 100).best, 2);
}

TEST(WarmStart, BeginsNearAnEarlierOptimum) {
  EXPECT_LT(Search({Grid(4)}, {.history = {Sampled(Grid(4), 2, 150)}}).Run(BowlTiming, 5).best,
            1.4);
}

TEST(WarmStart, FollowsARenamedStrategy) {
  const PastStudy study = Sampled(Grid(4, {}, "old"), 2, 150);
  EXPECT_LT(Search({Grid(4)}, {.history = {study}}).Run(BowlTiming, 5).best, 1.4);
}

TEST(WarmStart, RecoversFromMisleadingHistory) {
  EXPECT_LT(Search({Grid(3)}, {.history = {Sampled(Grid(3), 9, 100)}}).Run(BowlTiming, 50).best,
            1.1);
}

TEST(WarmStart, ToleratesForeignAndUselessHistory) {
  const std::vector<PastStudy> history = {
      {},
      {{"s", {{"p0", "3"}}, 1.0}},
      {{"s", {}, std::nullopt}},
      {{"other", {{"q", "1"}}, 1.0}},
      {{"s", {{"p0", "-7"}, {"p1", "auto"}, {"q", "1"}}, 0.0}, {"s", {{"p0", "1e300"}}, 2.0}},
      {{"s", {{"p0", "1"}}, std::nan("")}, {"s", {{"p0", "1"}}, 2.0}, {"s", {{"p0", "1"}}, 3.0}}};
  EXPECT_LT(Search({Grid(3)}, {.history = history}).Run(BowlTiming, 50).best, 1.1);
}

TEST(WarmStart, FavorsTheStrategyThatWonBefore) {
  const PastStudy study = {{"a", {}, 9.0}, {"b", {}, 1.0}};
  Search search({Grid(2, {}, "a"), Grid(2, {}, "b")}, {.history = {study}});
  EXPECT_GE(search.Run(BowlTiming, 6).TrialsOf(1), 5);
}

TEST(Convergence, ComesOnAFlatSpaceDespiteNoise) {
  Rng rng(1);
  std::normal_distribution<double> noise(1, 0.01);
  Search search({Grid(3)});
  search.Run([&](const Candidate&) { return noise(rng); }, 200);
  EXPECT_GE(search.converged_after.value_or(0), 60);
}

TEST(Convergence, ComesDespiteAStrategyThatAlwaysFails) {
  const TimingFunction timing = [](const Candidate& c) {
    return c.strategy ? std::nullopt : BowlTiming(c);
  };
  Search search({Grid(3), Grid(3), Grid(0)});
  EXPECT_TRUE(search.Run(timing, 170).converged_after);
  EXPECT_EQ(search.best, 1);
}

TEST(Convergence, WaitsForASuccess) {
  const TimingFunction timing = [](const Candidate&) { return std::nullopt; };
  EXPECT_FALSE(Search({Grid(2)}).Run(timing, 90).converged_after);
}

}  // namespace
}  // namespace hone
