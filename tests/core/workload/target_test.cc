// A strategy's `target`.

#include "tests/support/studies.h"

namespace hone {
namespace {

constexpr const char* kNoConstraints = "constraints = []";

TEST(Target, GoesIntoThePlanWithANewVersionAndIntoTheKey) {
  const auto plain = Must(MakeStudy(Edited()));
  const auto study = Must(MakeStudy(Edited({{kNoConstraints, "target = 'sm_90a'"}})));
  const v1::Plan plan = Must(study->PlanOf(study->default_candidate()));
  EXPECT_EQ(plan.target(), "sm_90a");
  EXPECT_EQ(plan.version(), 3);
  EXPECT_EQ(study->reference()->version(), 0);
  EXPECT_EQ(study->key(), plain->key());
  EXPECT_NE(study->workload().strategies[0].key, plain->workload().strategies[0].key);
}

TEST(Target, MustBeKnown) {
  EXPECT_THAT(ErrorOf(MakeStudy(Edited({{kNoConstraints, "target = 'sm_90'"}}))),
              HasSubstr("unknown target \"sm_90\"; did you mean \"sm_90a\"?"));
  EXPECT_FALSE(MakeStudy(Edited({{kNoConstraints, "target = ''"}})).ok());
  EXPECT_FALSE(MakeStudy(Edited({{kNoConstraints, "target = 90"}})).ok());
}

TEST(Target, IsOnlyForAStrategyInOpenCl) {
  EXPECT_THAT(ErrorOf(MakeStudy(Edited({{"[reference]", "[reference]\ntarget = 'sm_90a'"}}))),
              HasSubstr("only a strategy has a target"));
  EXPECT_THAT(ErrorOf(MakeStudy(Edited({{kNoConstraints, "target = 'sm_90a'"},
                                        {"[sizes]", "language = 'cuda'\n[sizes]"}}))),
              HasSubstr("only OpenCL has target"));
}

}  // namespace
}  // namespace hone
