#include <future>

#include "daemon/pool/tenants.h"
#include "daemon/service/lru_cache.h"
#include "daemon/service/streams.h"
#include "tests/support/results.h"

namespace hone {
namespace {

TEST(Streams, CancelsAStalledCallAndRefusesPastItsLimit) {
  Streams streams(1, absl::Milliseconds(10));
  std::promise<void> cancelled;
  std::once_flag once;
  const auto nothing = [](const Streams::Transfer&) { return absl::OkStatus(); };
  Must(streams.Run([&] { std::call_once(once, [&] { cancelled.set_value(); }); },
                   [&](const Streams::Transfer& transfer) {
                     EXPECT_TRUE(absl::IsResourceExhausted(streams.Run({}, nothing)));
                     EXPECT_FALSE(transfer([&] {
                       cancelled.get_future().wait();
                       return false;
                     }));
                     return absl::OkStatus();
                   }));
  EXPECT_TRUE(streams.Run({}, nothing).ok());
}

TEST(LruCache, DropsTheLeastRecentlyUsed) {
  LruCache<int> recent(20);
  for (const char* key : {"a", "b", "b"}) recent.Add(key, std::make_shared<int>(1), 10);
  EXPECT_NE(recent.Find("a"), nullptr);
  recent.Add("c", std::make_shared<int>(1), 10);
  EXPECT_EQ(recent.Find("b"), nullptr);
  EXPECT_NE(recent.Find("a"), nullptr);
}

// A negative id stands for an idle process. Workers are 1 and 2, and the client is 3.
bool HasStranger(const std::vector<int>& ids) {
  std::vector<worker::Tenant> tenants;
  for (const int id : ids) {
    tenants.emplace_back().set_process_id(std::abs(id));
    tenants.back().set_busy(id > 0);
  }
  return HasBusyStranger(tenants, {1, 2}, {3});
}

TEST(Tenants, OnlyABusyProcessThatIsNotOursIsAStranger) {
  EXPECT_FALSE(HasStranger({1, -2, 3}));
  EXPECT_FALSE(HasStranger({1, -2, 3, -9}));
  EXPECT_TRUE(HasStranger({-1, -2, 3, 9}));
}

TEST(Tenants, AreCountedWhereTheDriverNumbersThemOtherwise) {
  EXPECT_FALSE(HasStranger({71, -72, 73}));
  EXPECT_FALSE(HasStranger({-71, -72, 73, -79}));
  EXPECT_TRUE(HasStranger({-71, -72, 73, 79}));
}

}  // namespace
}  // namespace hone
