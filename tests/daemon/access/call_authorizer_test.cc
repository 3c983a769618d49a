#include "daemon/access/call_authorizer.h"

#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"

namespace hone {
namespace {

using absl::StatusCode;
using Names = std::vector<std::string>;

constexpr const char* kQuery = "/hone.v1.Hone/GetBest";
constexpr const char* kTune = "/hone.v1.Hone/Tune";

class CallAuthorizerTest : public testing::Test {
 protected:
  StatusCode Admit(const Caller& caller, absl::Duration now = {}) {
    return authorizer_.Admit(caller, now).code();
  }

 private:
  Refusals refusals_;
  CallAuthorizer authorizer_{{{"reader", "other"}, {"writer"}, {"alice"}, 10}, refusals_};
};

TEST_F(CallAuthorizerTest, TakesOnlyAWholeTokenInTheBearerScheme) {
  EXPECT_EQ(Admit({kTune, "bearer writer"}), StatusCode::kOk);
  for (const char* header : {"", "writer", "Bearer ", "Bearer write", "Bearer writers",
                             "Bearer Writer", "Basic  writer"}) {
    EXPECT_EQ(Admit({kQuery, header}), StatusCode::kUnauthenticated) << header;
  }
}

TEST_F(CallAuthorizerTest, AMethodThatItDoesNotKnowNeedsTheAdministerRole) {
  for (const char* method :
       {"", "GetBest", "/hone.v1.Hone/GetBestAndMore", "/hone.v2.Hone/GetBest"}) {
    EXPECT_EQ(Admit({method, "Bearer reader"}), StatusCode::kPermissionDenied) << method;
  }
}

TEST_F(CallAuthorizerTest, ACallerHasTheBetterRoleOfItsTokenAndItsCertificate) {
  EXPECT_EQ(Admit({kQuery, {}, Names()}), StatusCode::kOk);
  EXPECT_EQ(Admit({kTune, {}, Names{"bob"}}), StatusCode::kPermissionDenied);
  EXPECT_EQ(Admit({kTune, "Bearer writer", Names{"bob"}}), StatusCode::kOk);
  EXPECT_EQ(Admit({kTune, "Bearer reader", Names{"host", "alice"}}), StatusCode::kOk);
  EXPECT_EQ(Admit({kQuery, "Bearer wrong", Names{"alice"}}), StatusCode::kUnauthenticated);
}

TEST_F(CallAuthorizerTest, LimitsEachTokensRateSeparatelyAndRecoversInTime) {
  for (int k = 0; k < 10; ++k) ASSERT_EQ(Admit({kQuery, "Bearer reader"}), StatusCode::kOk);
  EXPECT_EQ(Admit({kQuery, "Bearer reader"}), StatusCode::kResourceExhausted);
  EXPECT_EQ(Admit({kQuery, "Bearer other"}), StatusCode::kOk);
  EXPECT_EQ(Admit({kQuery, "Bearer reader"}, absl::Milliseconds(100)), StatusCode::kOk);
  EXPECT_EQ(Admit({kQuery, "Bearer reader"}, absl::Milliseconds(100)),
            StatusCode::kResourceExhausted);
}

TEST(RateLimit, GrantsTheRateAndOneBurstHoweverOftenItIsAsked) {
  RateLimit limit(50);
  int granted = 0;
  for (int ms = 0; ms <= 10'000; ++ms) granted += limit.Admit("a", absl::Milliseconds(ms)) ? 1 : 0;
  EXPECT_EQ(granted, 550);
}

TEST(RateLimit, RemembersABoundedNumberOfCallers) {
  RateLimit limit(1);
  for (size_t k = 0; k < RateLimit::kMostCallers; ++k)
    ASSERT_TRUE(limit.Admit(absl::StrCat(k), {}));
  EXPECT_FALSE(limit.Admit("late", {}));
  EXPECT_TRUE(limit.Admit("late", absl::Seconds(1)));
}

}  // namespace
}  // namespace hone
