#include "daemon/service/exported_plans.h"

#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

// One device model, tuned under several drivers.
struct Drivers : Simulation {
  Drivers() : Simulation(3) {}

  // The candidate at `fastest` wins, unless its position is in `wrong`.
  void TuneUnder(const std::string& driver, int64_t n, int fastest, const std::set<int>& wrong) {
    v1::Device model = TestDevice();
    model.set_driver_version(driver);
    study = Must(Study::Create(workload, {{"n", n}}, model));
    Tune([&](const Launch& launch) -> absl::StatusOr<Outcome> {
      if (wrong.contains(Position(launch))) return Outcome{.status = v1::TRIAL_STATUS_WRONG_RESULT};
      return Fastest(fastest)(launch);
    }).IgnoreError();
  }

  std::vector<std::string> Plans() {
    std::vector<std::string> plans;
    for (const ExportedStudy& each : Must(ListExportedPlans(store, workload))) {
      plans.push_back(absl::StrCat(
          each.sizes.at("n"), ": ",
          each.strategy.empty() ? "none"
                                : each.params.at("WG") + " under " + each.device.driver_version()));
    }
    return plans;
  }

  const std::shared_ptr<const Workload> workload = std::make_shared<Workload>(study->workload());
};

TEST(ExportedPlans, LeaveOutWhatHasFailedUnderAnotherDriver) {
  Drivers drivers;
  drivers.TuneUnder("new", 100, 2, {1});
  drivers.TuneUnder("old", 100, 1, {});
  EXPECT_THAT(drivers.Plans(), ElementsAre("100: 2 under new"));
}

TEST(ExportedPlans, HeedADriverUnderWhichNothingPassed) {
  Drivers drivers;
  drivers.TuneUnder("old", 100, 1, {});
  drivers.TuneUnder("new", 100, 1, {0, 1, 2});
  EXPECT_THAT(drivers.Plans(), ElementsAre());
}

TEST(ExportedPlans, FallBackToAnEarlierWinner) {
  Drivers drivers;
  drivers.options.trial_limit = 1;
  drivers.TuneUnder("old", 100, 1, {});
  drivers.options.trial_limit = 9;
  drivers.TuneUnder("old", 100, 1, {});
  drivers.TuneUnder("other", 100, 2, {1});
  drivers.TuneUnder("third", 100, 1, {2});
  EXPECT_THAT(drivers.Plans(), ElementsAre(testing::StartsWith("100: 0 under ")));
}

TEST(ExportedPlans, CountAWrongOutputAtOtherSizesOnlyIfThatDriverHasNotPassedItHere) {
  Drivers drivers;
  drivers.TuneUnder("new", 100, 1, {});
  drivers.TuneUnder("new", 101, 2, {1});
  drivers.TuneUnder("old", 102, 1, {});
  EXPECT_THAT(drivers.Plans(), testing::IsSupersetOf({"100: 1 under new", "101: 2 under new"}));
  EXPECT_THAT(drivers.Plans(), testing::Not(testing::Contains("102: 1 under old")));
}

}  // namespace
}  // namespace hone
