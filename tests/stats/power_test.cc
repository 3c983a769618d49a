#include "daemon/stats/power.h"

#include <gmock/gmock.h>

namespace hone::stats {
namespace {

// Polls every 3 ms, from `start_ms` on, a counter that steps every `step_ms`. The device idles at
// 70 W until the start, and then draws 400 W.
double WattsSeen(int step_ms, int start_ms) {
  PowerWindow window(kLeastEnergyWindow);
  for (int ms = start_ms; ms < 1000; ms += 3) {
    const int counted_ms = ms / step_ms * step_ms;
    const double joules = 0.07 * counted_ms + 0.33 * std::max(0, counted_ms - start_ms);
    if (const auto watts = window.Add(absl::Milliseconds(ms), joules)) return *watts;
  }
  return 0;
}

TEST(PowerWindow, IsRightWhereverInAStepTheLoadBegins) {
  for (const int step_ms : {20, 100}) {
    for (int start_ms = 0; start_ms < 100; start_ms += 7) {
      EXPECT_NEAR(WattsSeen(step_ms, start_ms), 400, 6) << step_ms << " " << start_ms;
    }
  }
}

TEST(PowerWindow, StaysOpenWhileTheCounterStandsStill) { EXPECT_EQ(WattsSeen(5000, 0), 0); }

TEST(PowerWindow, StartsAgainAfterAReset) {
  PowerWindow window(absl::Seconds(1));
  int second = 0;
  for (const double joules : {500, 600, 0, 100}) {
    EXPECT_EQ(window.Add(absl::Seconds(second++), joules), std::nullopt);
  }
  EXPECT_EQ(window.Add(absl::Seconds(second), 200), 100);
}

}  // namespace
}  // namespace hone::stats
