#include "core/search/stopping_rule.h"

#include <gtest/gtest.h>

namespace hone {
namespace {

constexpr double kHuge = 1e9;

int TrialsUntilStalled(StoppingRule rule, double standing = 1, int pending_count = 0) {
  int trials = 0;
  for (; !rule.Stalled(standing, pending_count); ++trials) rule.Add(0, 1, /*proposed=*/true);
  return trials;
}

TEST(StoppingRule, IsMorePatientWithMoreParameters) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(1, kHuge)), 60);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge)), 280);
}

TEST(StoppingRule, IsLessPatientInASmallSpaceOnlyIfManyAreNearTheBest) {
  const auto after_ten = [](double candidate_count, double speed_of_the_last) {
    StoppingRule rule(14, candidate_count);
    for (int k = 0; k < 9; ++k) rule.Add(1, 1, /*proposed=*/false);
    rule.Add(speed_of_the_last, 1, /*proposed=*/false);
    return TrialsUntilStalled(rule);
  };
  EXPECT_EQ(after_ten(600, 0.98), 100);
  EXPECT_EQ(after_ten(100, 0.98), 60);
  EXPECT_EQ(after_ten(600, 0.9), 280);
  EXPECT_EQ(after_ten(600, 1.1), 280);
}

TEST(StoppingRule, IsLessPatientWithAStrategyFarBehind) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0.99), 239);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0.9), 52);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0.2), 40);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0.05), 20);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0.001), 8);
}

TEST(StoppingRule, CountsPendingTrialsForUpToAQuarterOfItsPatience) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(5, kHuge), 1, 16), 84);
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(5, kHuge), 1, 500), 75);
}

TEST(StoppingRule, KeepsLookingWhileEveryCandidateHasFailed) {
  EXPECT_EQ(TrialsUntilStalled(StoppingRule(14, kHuge), 0), 40);
}

TEST(StoppingRule, CountsOnlyGainsThatCloseAQuarterOfTheGap) {
  StoppingRule rule(1, kHuge);
  for (const double speed : {1.0, 1.5, 1.9}) rule.Add(speed, 16, /*proposed=*/true);
  EXPECT_EQ(rule.trials_without_gain(), 2);
  rule.Add(2.1, 16, /*proposed=*/true);
  EXPECT_EQ(rule.trials_without_gain(), 0);
}

TEST(StoppingRule, AddsUpSmallGains) {
  StoppingRule rule(1, kHuge);
  for (int i = 0; i < 200; ++i) rule.Add(1 + 0.001 * i, 1, /*proposed=*/true);
  EXPECT_LT(rule.trials_without_gain(), 15);
}

TEST(StoppingRule, WaitsAsLongAsTheLastGainTook) {
  StoppingRule rule(1, kHuge);
  for (int i = 1; i <= 100; ++i) rule.Add(i < 100 ? 1 : 2, 1, /*proposed=*/true);
  EXPECT_EQ(TrialsUntilStalled(rule), 100);
}

}  // namespace
}  // namespace hone
