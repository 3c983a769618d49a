#include "core/stats/power.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <random>

namespace hone::stats {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;

// Gives the watts at a number of milliseconds after the load began.
using Load = std::function<double(int)>;

struct Measured {
  double watts = 0;  // Zero if the sample never ended.
  int length_ms = 0;
};

// A counter whose steps become visible late by a random time. The device idles at 70 W before each
// sample, which begins anywhere within a step.
class SimulatedCounter {
 public:
  explicit SimulatedCounter(int step_ms = 100, int jitter_ms = 10)
      : step_ms_(step_ms), delay_(0, jitter_ms) {}

  Measured Sample(const Load& load, int run_ms = 1) {
    PowerGauge gauge(history_, absl::Milliseconds(run_ms));
    const int start_ms = static_cast<int>(random_() % step_ms_);
    double used = 0, counted = 0, shown = 0;
    int show_ms = 0;
    for (int ms = 0; ms < 10'000; ++ms) {
      if (ms % step_ms_ == 0) {
        counted = used;
        show_ms = ms + delay_(random_);
      }
      if (ms == show_ms) shown = counted;
      used += (ms < start_ms ? 70 : load(ms - start_ms)) / 1000;
      if (ms < start_ms || ms % 3 != 0) continue;
      if (const auto window = gauge.Add(absl::Milliseconds(ms), shown)) {
        return {window->watts, ms - start_ms};
      }
    }
    return {};
  }

  // The watts of the samples that follow a candidate's screening.
  std::vector<double> Reported(const Load& load) {
    history_ = {};
    std::vector<double> watts(15);
    for (double& each : watts) each = Sample(load).watts;
    return {watts.begin() + 3, watts.end()};
  }

 private:
  int step_ms_;
  std::uniform_int_distribution<int> delay_;
  std::mt19937 random_;
  PowerHistory history_;
};

double Steady(int /*ms*/) { return 400; }

// The mean power over 5 s, after 1 s of warm-up.
double LongRunWatts(const Load& load) {
  double sum = 0;
  for (int ms = 1000; ms < 6000; ++ms) sum += load(ms);
  return sum / 5000;
}

TEST(PowerGauge, IsRightWhereverInAStepTheLoadBegins) {
  for (const int step_ms : {20, 100}) {
    SimulatedCounter counter(step_ms, /*jitter_ms=*/0);
    for (int sample = 0; sample < 20; ++sample) EXPECT_NEAR(counter.Sample(Steady).watts, 400, 8);
  }
}

TEST(PowerGauge, ReportsThePowerOfALongRunWhateverComesFirst) {
  const std::vector<Load> loads = {
      [](int ms) { return ms < 300 ? 790 : 700; },
      [](int ms) { return ms < 950 ? 770 : 700; },
      [](int ms) { return ms < 1500 ? 780 : 700; },
      [](int ms) { return std::min(200 + ms / 2, 600); },
      [](int ms) { return ms < 900 ? std::min(550 + ms / 2, 800) : 700; },
      [](int ms) { return 650 + (ms / 70 % 2) * 100; }};
  SimulatedCounter counter;
  for (const Load& load : loads) {
    const double right = LongRunWatts(load);
    for (int candidate = 0; candidate < 10; ++candidate) {
      EXPECT_THAT(counter.Reported(load), Each(DoubleNear(right, 0.05 * right)));
    }
  }
}

TEST(PowerGauge, WarmsUpOnlyOnceWhileThePowerHolds) {
  SimulatedCounter counter;
  for (int sample = 0; sample < 3; ++sample) EXPECT_LT(counter.Sample(Steady).length_ms, 320);
  EXPECT_GT(counter.Sample(Steady).length_ms, 1900);
  for (int sample = 0; sample < 10; ++sample) {
    const absl::Duration length = absl::Milliseconds(counter.Sample(Steady).length_ms);
    EXPECT_GE(length, 2 * kLeastEnergyWindow);
    EXPECT_LT(length, 4 * kLeastEnergyWindow);
  }
  EXPECT_NEAR(counter.Sample([](int) { return 300; }).watts, 300, 6);
}

TEST(PowerGauge, EndsThoughThePowerNeverSettles) {
  SimulatedCounter counter;
  EXPECT_THAT(counter.Reported([](int ms) { return 100 + ms; }), Each(testing::Gt(0)));
}

TEST(PowerGauge, CoversAWholeRunOfUnequalLaunches) {
  const Load load = [](int ms) { return ms % 1000 < 500 ? 200 : 600; };
  EXPECT_NEAR(SimulatedCounter(20, 0).Sample(load, /*run_ms=*/1000).watts, 400, 12);
}

TEST(PowerGauge, StaysOpenWhileTheCounterStandsStill) {
  EXPECT_EQ(SimulatedCounter(/*step_ms=*/20'000).Sample(Steady).watts, 0);
}

TEST(PowerGauge, StartsAgainAfterAReset) {
  PowerHistory history;
  PowerGauge gauge(history, absl::Seconds(1));
  int second = 0;
  for (const double joules : {500, 600, 0, 100}) {
    EXPECT_FALSE(gauge.Add(absl::Seconds(second++), joules));
  }
  EXPECT_EQ(gauge.Add(absl::Seconds(second), 200).value().watts, 100);
}

}  // namespace
}  // namespace hone::stats
