// The parts of libhone that need neither a daemon nor a driver.

#include "client/cpp/bindings.h"
#include "client/cpp/plain_json.h"
#include "client/cpp/study_cache.h"
#include "core/workload/data/element.h"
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

TEST(BindCall, OrdersTheHostsBuffersAndRefusesUnfitOnes) {
  const v1::Plan plan = SixTimes("", 4);
  const Parameters parameters(plan);
  runtime::CallValues values;
  std::array<float, 8> data{};
  float* const low = data.data();
  float* const high = low + 4;
  EXPECT_EQ(BindCall(parameters, {{"y", low, 4}, {"x", high, 4}}, values)[1],
            static_cast<void*>(low));

  const auto refusal = [&](List<HostBinding> bindings) -> std::string {
    try {
      BindCall(parameters, bindings, values);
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

// Gives the scalar as a kernel would get it, or else the refusal.
template <typename T>
std::string Passed(v1::ElementType type, const T& value) try {
  Parameters parameters;
  v1::Buffer& scalar = parameters.scalars.emplace_back();
  scalar.set_name("s");
  scalar.set_type(type);
  scalar.set_size_bytes(ElementOf(type).size_bytes);
  runtime::CallValues values;
  BindCall(parameters, {HostBinding("s", value)}, values);
  return ElementOf(type).Text(values.scalars.data());
} catch (const Error& error) {
  return error.what();
}

TEST(BindCall, ConvertsANumberOnlyIfItKeepsItsMeaning) {
  EXPECT_EQ(Passed(v1::ELEMENT_TYPE_FLOAT, 2), "2");
  EXPECT_EQ(Passed(v1::ELEMENT_TYPE_HALF, 0.5), "0.5");
  EXPECT_EQ(Passed(v1::ELEMENT_TYPE_CHAR, -128), "-128");
  EXPECT_EQ(Passed(v1::ELEMENT_TYPE_ULONG, UINT64_MAX), "18446744073709551615");
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_INT, 1.0),
              HasSubstr("s has the type int, but is given a floating"));
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_UINT, -1), HasSubstr("out of that range"));
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_LONG, UINT64_MAX), HasSubstr("out of that range"));
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_FLOAT, 1e300), HasSubstr("out of that range"));
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_HALF, cl_half{0x3c00}), HasSubstr("pass a float"));
  EXPECT_THAT(Passed(v1::ELEMENT_TYPE_FLOAT, cl_float2{}), HasSubstr("8 bytes in place of 4"));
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
