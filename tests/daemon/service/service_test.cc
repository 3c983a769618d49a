#include <future>

#include "daemon/pool/sharing_sensor.h"
#include "daemon/service/lru_cache.h"
#include "daemon/service/stream_limiter.h"
#include "tests/support/results.h"

namespace hone {
namespace {

TEST(StreamLimiter, CancelsAStalledCallAndRefusesPastItsLimit) {
  StreamLimiter streams(1, absl::Milliseconds(10));
  std::promise<void> cancelled;
  std::once_flag once;
  const auto nothing = [](const StreamLimiter::Transfer&) { return absl::OkStatus(); };
  Must(streams.Run([&] { std::call_once(once, [&] { cancelled.set_value(); }); },
                   [&](const StreamLimiter::Transfer& transfer) {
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
  LruCache<int> cache(20);
  for (const char* key : {"a", "b", "b"}) cache.Add(key, std::make_shared<int>(1), 10);
  EXPECT_NE(cache.Find("a"), nullptr);
  cache.Add("c", std::make_shared<int>(1), 10);
  EXPECT_EQ(cache.Find("b"), nullptr);
  EXPECT_NE(cache.Find("a"), nullptr);
}

// A negative id stands for an idle process. Workers are 1 and 2, and the client is 3.
bool IsShared(const std::vector<int>& ids) {
  std::vector<worker::DeviceUser> processes;
  for (const int id : ids) {
    processes.emplace_back().set_process_id(std::abs(id));
    processes.back().set_busy(id > 0);
  }
  return HasBusyOtherProcess(processes, {1, 2}, {3});
}

TEST(Sharing, OnlyABusyProcessThatIsNotOursCounts) {
  EXPECT_FALSE(IsShared({1, -2, 3}));
  EXPECT_FALSE(IsShared({1, -2, 3, -9}));
  EXPECT_TRUE(IsShared({-1, -2, 3, 9}));
}

TEST(Sharing, ProcessesAreCountedWhereTheDriverNumbersThemOtherwise) {
  EXPECT_FALSE(IsShared({71, -72, 73}));
  EXPECT_FALSE(IsShared({-71, -72, 73, -79}));
  EXPECT_TRUE(IsShared({-71, -72, 73, 79}));
}

}  // namespace
}  // namespace hone
