// The decisions of hone test and hone compare.

#include <random>

#include "daemon/authoring/comparison.h"
#include "daemon/authoring/shrinking.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

SizeValues Shrunk(const SizeValues& failing, const std::function<bool(int64_t, int64_t)>& fails) {
  Spans spans;
  Widen(spans, std::array<int64_t, 2>{1, 4});
  Widen(spans, std::array<int64_t, 2>{2, 8});
  Widen(spans, std::array<int64_t, 2>{100'000, 400});
  return Must(ShrinkSizes(spans, failing, 400, [&](const SizeValues& sizes) {
    EXPECT_TRUE(Holds(spans, sizes));
    return fails(sizes[0], sizes[1]);
  }));
}

TEST(ShrinkSizes, FindsTheSmallestSizesThatFail) {
  EXPECT_THAT(Shrunk({9001, 400}, [](auto n, auto) { return n > 48 && n % 48 != 0; }),
              ElementsAre(49, 4));
  EXPECT_THAT(Shrunk({9001, 400}, [](auto n, auto k) { return n > 4096 && k > 9; }),
              ElementsAre(4097, 12));
  EXPECT_THAT(Shrunk({8193, 8}, [](auto n, auto) { return n > 1 && n % 512 == 1; }),
              ElementsAre(513, 4));
}

// Of 400 comparisons with heavy noise and a drifting clock.
int CountFailures(double slowdown, double max_slowdown) {
  Rng rng(1);
  std::lognormal_distribution<double> noise(0, 0.05);
  int count = 0;
  for (int run = 0; run < 400; ++run) {
    std::array<std::vector<double>, 2> scores;
    for (int round = 0; round < 100; ++round) {
      for (const int side : {0, 1}) {
        const double spike = rng() % 10 == 0 ? 3 : 1;
        scores[side].push_back((1 + 0.01 * round) * (1 + side * slowdown) * noise(rng) * spike);
      }
    }
    v1::CompareResult result;
    result.set_max_slowdown(max_slowdown);
    EXPECT_TRUE(JudgeRounds(scores[0], scores[1], result).ok());
    count += result.passed() ? 0 : 1;
  }
  return count;
}

TEST(JudgeRounds, FailsOnlyASlowdownThatItIsSureOf) {
  EXPECT_EQ(CountFailures(0, 0.05), 0);
  EXPECT_LE(CountFailures(0, 0), 20);
  EXPECT_GE(CountFailures(0.1, 0.05), 380);
}

}  // namespace
}  // namespace hone
