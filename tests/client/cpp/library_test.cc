// The parts of libhone that need neither a daemon nor a driver.

#include "client/cpp/bindings.h"
#include "client/cpp/plain_json.h"
#include "client/cpp/study_cache.h"
#include "gmock/gmock.h"
#include "tests/runtime/plans.h"

namespace hone::library {
namespace {

using testing::HasSubstr;

TEST(PlainJson, GivesNullsSecondsAndWords) {
  const nlohmann::json trial = PlainJson(
      FromText<v1::Trial>("id: 7 status: TRIAL_STATUS_WRONG_RESULT params: {key: 'WG' value: '64'} "
                          "samples: {time: {seconds: 1 nanos: 500000000} shared: false}"));
  EXPECT_EQ(trial["id"], 7);
  EXPECT_EQ(trial["status"], "wrong_result");
  EXPECT_EQ(trial["params"], nlohmann::json({{"WG", "64"}}));
  EXPECT_EQ(trial["detail"], "");
  EXPECT_TRUE(trial["profile"].is_null());
  EXPECT_EQ(trial["samples"][0]["time"], 1.5);
  EXPECT_EQ(trial["samples"][0]["shared"], false);
  EXPECT_TRUE(trial["samples"][0]["joules"].is_null());
}

TEST(BindMemory, OrdersTheHostsBuffersAndRefusesUnfitOnes) {
  const v1::Plan plan = SixTimes("", 4);
  const std::vector<v1::Buffer> buffers(plan.buffers().begin(), plan.buffers().end());
  std::array<float, 8> data{};
  float* const low = data.data();
  float* const high = low + 4;
  EXPECT_EQ(BindMemory(buffers, {{"y", low, 4}, {"x", high, 4}})[1], static_cast<void*>(low));

  const auto refusal = [&](List<HostBinding> bindings) -> std::string {
    try {
      BindMemory(buffers, bindings);
    } catch (const Error& error) {
      return error.code() == Error::Code::kBadInput ? error.what() : "another code";
    }
    return "none";
  };
  EXPECT_THAT(refusal({{"x", low, 4}}), HasSubstr("y is missing"));
  EXPECT_THAT(refusal({{"x", low, 4}, {"x", high, 4}}), HasSubstr("x is given twice"));
  EXPECT_THAT(refusal({{"x", low, 4}, {"y", high, 3}}), HasSubstr("has 12 bytes"));
  EXPECT_THAT(refusal({{"x", low, 4}, {"y", low + 3, 4}}), HasSubstr("share memory"));
  EXPECT_THAT(refusal({{"x", low, 4}, {"y", static_cast<const float*>(high), 4}}),
              HasSubstr("const"));
}

TEST(StudyCache, DropsTheStudyThatWasUsedLongestAgo) {
  StudyCache cache;
  const auto has = [&](int n) { return cache.Find("w", {{"n", n}}, Objective::kTime) != nullptr; };
  for (int n = 0; n <= 1000; ++n) {
    cache.Add("w", {{"n", n}}, Objective::kTime,
              std::make_shared<ServedStudy>(v1::StudySelector(), 0, nullptr));
    EXPECT_TRUE(has(0));
  }
  EXPECT_FALSE(has(1));
  EXPECT_TRUE(has(2));
  EXPECT_EQ(cache.Find("w", {{"m", 2}}, Objective::kTime), nullptr);
  EXPECT_EQ(cache.Find("w", {{"n", 2}}, Objective::kEnergy), nullptr);
}

}  // namespace
}  // namespace hone::library
