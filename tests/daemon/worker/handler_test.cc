// The worker's answers to the daemon's requests, on a real device.

#include "daemon/worker/handler.h"

#include <cstring>

#include "core/workload/planning/banding.h"
#include "daemon/worker/error_places.h"
#include "gmock/gmock.h"
#include "runtime/opencl/backend.h"
#include "tests/runtime/plans.h"

namespace hone {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class HandlerTest : public testing::TestWithParam<v1::Objective> {
 protected:
  HandlerTest() { Pass("open: {" + ChosenDevice(*backend_).ShortDebugString() + "}"); }

  worker::Reply Ask(const std::string& request) {
    return handler_.Handle(FromText<worker::Request>(request));
  }

  worker::Reply Pass(const std::string& request) {
    worker::Reply reply = Ask(request);
    EXPECT_EQ(reply.status(), v1::TRIAL_STATUS_OK) << request << ": " << reply.detail();
    return reply;
  }

  void Prepare(int id, v1::Plan plan) {
    if (GetParam() == v1::OBJECTIVE_END_TO_END) plan = InOneBand(std::move(plan));
    Pass(absl::StrCat("load: {id: ", id, " plan: {", plan.ShortDebugString(), "}}"));
  }

  // With x[i] = i + 1, and SixTimes() as the reference and as plan 0.
  void StartStudy(int64_t count) {
    Pass(absl::StrCat("allocate: {warm_cache: true objective: ", GetParam(),
                      " buffers: [{buffer: ", Floats("x", "IN", count),
                      " fills: 'i + 1'}, {buffer: ", Floats("y", "OUT", count), " rtol: 1e-4}]}"));
    Pass("generate: {seed: 1}");
    Prepare(0, SixTimes(kOpenClSource, count));
    Pass("run_reference: {id: 0 tolerance_factors: [1, 1]}");
  }

  std::array<float, 2> Download(const std::string& fields) {
    std::array<float, 2> values{};
    const std::string data = Pass("download: {size_bytes: 8 " + fields + "}").data();
    std::memcpy(values.data(), data.data(), std::min(data.size(), sizeof values));
    return values;
  }

  const std::unique_ptr<runtime::Backend> backend_ = runtime::opencl::MakeBackend();
  Handler handler_{*backend_};
};

TEST_P(HandlerTest, ChecksTimesAndReturnsBuffersAtOneSizeAfterAnother) {
  for (const int64_t count : {4, 100}) {
    StartStudy(count);
    EXPECT_EQ(Pass("check: {id: 0 poison_round: 0}").work().launch_count(), 2);
    EXPECT_THAT(Download("buffer: 0 version: INITIAL offset: 4"), ElementsAre(2, 3));
    EXPECT_THAT(Download(absl::StrCat("buffer: 1 offset: ", 4 * (count - 2))),
                ElementsAre(6 * (count - 1), 6 * count));
    EXPECT_THAT(Download("buffer: 1 version: WANT"), ElementsAre(6, 12));
    EXPECT_GT(Pass("time: 0").run().time_ns(), 0);
    EXPECT_EQ(Pass("time_stages: 0").stages().bands(), 1);
  }
}

TEST(IndicesText, NamesRunsAndPeriods) {
  const auto text = [](const std::function<bool(int)>& is_marked) {
    std::vector<bool> marks(100);
    for (int k = 0; k < 100; ++k) marks[k] = is_marked(k);
    return IndicesText(marks);
  };
  EXPECT_EQ(text([](int) { return true; }), "all");
  EXPECT_EQ(text([](int k) { return k == 3 || k > 95; }), "3, 96..99");
  EXPECT_EQ(text([](int k) { return k % 8 > 5; }), "6..7 and every 8 on, to 94..95");
  EXPECT_EQ(text([](int k) { return k % 10 == 0 || k == 5; }),
            "0, 5, 10, 20, 30, 40 and others, to 90");
}

TEST_P(HandlerTest, NamesTheFirstWrongElement) {
  StartStudy(100);
  v1::Plan plan = SixTimes(kOpenClSource, 100);
  plan.mutable_launches(1)->set_global_size(0, 97);
  Prepare(1, plan);
  const worker::Reply reply = Ask("check: {id: 1 poison_round: 0}");
  EXPECT_EQ(reply.status(), v1::TRIAL_STATUS_WRONG_RESULT);
  EXPECT_EQ(reply.run().vote().index(), 97);
  EXPECT_THAT(reply.detail(), HasSubstr("should be 588; 3 of 100"));
  EXPECT_FALSE(reply.tainted());
}

TEST_P(HandlerTest, SeesAWriteIntoAGuard) {
  StartStudy(100);
  v1::Plan plan = SixTimes(kOpenClSource, 100);
  plan.mutable_launches(1)->set_global_size(0, 101);
  Prepare(1, plan);
  const worker::Reply reply = Ask("check: {id: 1 poison_round: 0}");
  EXPECT_EQ(reply.status(), v1::TRIAL_STATUS_OUT_OF_BOUNDS);
  EXPECT_THAT(reply.detail(), HasSubstr("it wrote y[100]"));
  EXPECT_TRUE(reply.tainted());
}

TEST_P(HandlerTest, RefusesARequestOutOfOrder) {
  EXPECT_EQ(Ask("time: 0").error_code(), static_cast<int>(absl::StatusCode::kInternal));
}

INSTANTIATE_TEST_SUITE_P(Objectives, HandlerTest,
                         testing::Values(v1::OBJECTIVE_TIME, v1::OBJECTIVE_END_TO_END));

}  // namespace
}  // namespace hone
