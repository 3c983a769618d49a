// What the runtime does without a driver.

#include <array>
#include <bit>

#include "gmock/gmock.h"
#include "runtime/module_cache.h"
#include "tests/runtime/plans.h"

namespace hone::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Bind, ResolvesNamesAndEncodesScalars) {
  const BoundPlan bound = Bind(SixTimes("", 8)).value();
  EXPECT_EQ(bound.first_scratch, 2);
  const std::vector<BoundArgument>& arguments = bound.launches.at(1).arguments;
  EXPECT_EQ(std::get<BufferArgument>(arguments[0]).position, 1);
  EXPECT_EQ(std::get<BufferArgument>(arguments[1]).position, 2);
  EXPECT_THAT(std::get<ScalarArgument>(arguments[2]).bytes,
              testing::ElementsAreArray(std::bit_cast<std::array<std::byte, 4>>(3.0F)));
  EXPECT_THAT(bound.launches[1].global_size, ElementsAre(8));
}

TEST(Bind, RefusesAMalformedPlan) {
  v1::Plan plan = SixTimes("", 8);
  EXPECT_FALSE(Bind(plan, v1::Band()).ok());
  plan.clear_scratch();
  EXPECT_THAT(Bind(plan).status().message(), HasSubstr("no buffer t"));
  plan.mutable_launches(0)->clear_global_size();
  EXPECT_THAT(Bind(plan).status().message(), HasSubstr("no valid range"));
}

TEST(Bind, AsksForAnUpgradeWhereAPlanIsTooNew) {
  v1::Plan plan = SixTimes("", 8);
  plan.mutable_launches(0)->mutable_arguments(2)->Clear();
  EXPECT_THAT(Bind(plan).status().message(), HasSubstr("argument 3 of kernel scale is of a kind"));
  plan.mutable_buffers(0)->set_type(static_cast<v1::ElementType>(99));
  EXPECT_THAT(Bind(plan).status().message(), HasSubstr("upgrade"));
}

struct CountingCompiler : Compiler {
  std::string TrivialSource() const override { return ""; }
  struct EmptyModule : Module {
    int64_t Check(const BoundPlan& /*plan*/) override { return 0; }
    std::unique_ptr<Kernel> Load(const BoundLaunch& /*launch*/) const override { return nullptr; }
  };

  std::shared_ptr<Module> Compile(const v1::Plan& plan) const override {
    built += plan.source();
    if (plan.source() == "!") throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED, "error");
    return std::make_shared<EmptyModule>();
  }

  mutable std::string built;
};

TEST(ModuleCache, BuildsASourceOnceForAllSizesButAgainForOtherOptions) {
  const CountingCompiler compiler;
  ModuleCache cache(compiler, 2);
  v1::Plan plan = SixTimes("a", 8);
  EXPECT_EQ(cache.Get(plan), cache.Get(SixTimes("a", 9)));
  plan.set_build_options("-w");
  cache.Get(plan);
  EXPECT_EQ(compiler.built, "aa");
}

TEST(ModuleCache, KeepsTheLatestAndThoseInUse) {
  const CountingCompiler compiler;
  ModuleCache cache(compiler, 2);
  const std::shared_ptr<Module> in_use = cache.Get(SixTimes("a", 1));
  for (const char* source : {"b", "c", "b", "d", "b", "c", "a"}) cache.Get(SixTimes(source, 1));
  EXPECT_EQ(compiler.built, "abcdc");
}

TEST(ModuleCache, DoesNotRememberAFailure) {
  const CountingCompiler compiler;
  ModuleCache cache(compiler, 2);
  EXPECT_THROW(cache.Get(SixTimes("!", 1)), CandidateFault);
  EXPECT_THROW(cache.Get(SixTimes("!", 1)), CandidateFault);
  EXPECT_EQ(compiler.built, "!!");
}

}  // namespace
}  // namespace hone::runtime
