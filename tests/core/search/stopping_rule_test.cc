#include "core/search/stopping_rule.h"

#include <gtest/gtest.h>

namespace hone {
namespace {

int TrialsUntilStalled(StoppingRule rule, double standing = 1) {
  int trials = 0;
  for (; !rule.Stalled(standing); ++trials) rule.Add(0, /*proposed=*/true);
  return trials;
}

TEST(StoppingRule, IsMorePatientWithMoreParameters) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(1)), 60);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14)), 280);
}

TEST(StoppingRule, IsLessPatientWithAStrategyFarBehind) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14), 0.5), 70);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14), 0), 40);
}

TEST(StoppingRule, AddsUpSmallGains) {
  StoppingRule rule(1);
  for (int i = 0; i < 200; ++i) rule.Add(1 + 0.001 * i, /*proposed=*/true);
  EXPECT_LT(rule.trials_without_gain(), 15);
}

TEST(StoppingRule, WaitsAsLongAsTheLastGainTook) {
  StoppingRule rule(1);
  for (int i = 1; i <= 100; ++i) rule.Add(i < 100 ? 1 : 2, /*proposed=*/true);
  EXPECT_EQ(TrialsUntilStalled(rule), 100);
}

}  // namespace
}  // namespace hone
