#include "core/base/durations.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

struct EnergySimulation : Simulation {
  explicit EnergySimulation(int count) : Simulation(count) { SetObjective(v1::OBJECTIVE_ENERGY); }
};

TEST(EnergyJob, PrefersTheFrugalCandidateToTheFastOne) {
  EnergySimulation simulation(6);
  const v1::TuneResult result = Must(simulation.Tune([](const Launch& launch) {
    return Position(launch) == 4 ? UsedPower(launch, 40, 50) : UsedPower(launch, 10, 600);
  }));
  const v1::Best& best = result.best();
  EXPECT_EQ(best.params().at("WG"), "4");
  EXPECT_DOUBLE_EQ(best.profile().energy().median_joules(), 2);
  EXPECT_DOUBLE_EQ(best.profile().energy().watts(), 50);
  EXPECT_EQ(FromProto(best.profile().median_time()), absl::Milliseconds(40));
  EXPECT_DOUBLE_EQ(best.evidence().speedup_over_default().ratio(), 3);
  EXPECT_EQ(simulation.Trials()[4].median_score, 2);
  const v1::Promotion promotion =
      Must(simulation.store.Promotions(simulation.study->key())).back().promotion();
  EXPECT_DOUBLE_EQ(promotion.median_joules(), 2);
  EXPECT_EQ(FromProto(promotion.median_time()), absl::Milliseconds(40));
}

TEST(EnergyJob, KeepsTheDefaultAgainstAFasterCandidateOfEqualEnergy) {
  EnergySimulation simulation(2);
  EXPECT_EQ(simulation.Winner([](const Launch& launch) {
    return Position(launch) == 1 ? UsedPower(launch, 1, 400) : UsedPower(launch, 2, 200);
  }),
            0);
}

TEST(EnergyJob, AReadingOfNoEnergyNeverWins) {
  EnergySimulation simulation(3);
  EXPECT_EQ(simulation.Winner([](const Launch& launch) {
    return UsedPower(launch, 1, 300 - 150 * Position(launch));
  }),
            1);
}

}  // namespace
}  // namespace hone
