#include "client/supervisor/launch_store.h"

#include <chrono>
#include <fstream>

#include "tests/client/supervisor/session_fixture.h"

namespace hone::supervisor {
namespace {

class LaunchStoreTest : public FolderTest {
 protected:
  void WriteFile(const std::string& name, const std::string& text) {
    std::filesystem::create_directory(folder_ / "launches");
    std::ofstream(folder_ / "launches" / name) << text;
  }

  void PutAged(const std::string& name, int days, const LaunchStore::StoredLaunch& launch) {
    store_.Put(name, launch);
    std::filesystem::last_write_time(
        folder_ / "launches" / name,
        std::filesystem::file_time_type::clock::now() - std::chrono::days(days));
  }

  const LaunchStore store_{folder_};
};

TEST_F(LaunchStoreTest, KeepsEveryFieldUntilTheLaunchIsErased) {
  store_.Put("k", {v1::LAUNCH_STATE_TUNED, 5, {2, 4, 8}, 1.5, 700, true, true});
  const LaunchStore::StoredLaunch found = store_.Find("k").value();
  EXPECT_EQ(std::tie(found.state, found.stored_bytes, found.speedup, found.saved_ns),
            std::tuple(v1::LAUNCH_STATE_TUNED, 5, 1.5, 700));
  EXPECT_THAT(found.local, ElementsAre(2, 4, 8));
  EXPECT_TRUE(found.data_is_uncheckable && found.search_unfinished);
  store_.Erase("k");
  EXPECT_FALSE(store_.Find("k"));
}

TEST_F(LaunchStoreTest, ReadsTheWinnersAndPinsOfTheFirstRelease) {
  WriteFile("winner", "LAUNCH_STATE_TUNED 4096 2 256 0 3.25 804000\n");
  WriteFile("pin", "LAUNCH_STATE_TUNED 4096 16 0 0 0 0\n");
  const LaunchStore::StoredLaunch found = store_.Find("winner").value();
  EXPECT_EQ(std::tie(found.state, found.stored_bytes, found.speedup, found.saved_ns),
            std::tuple(v1::LAUNCH_STATE_TUNED, 4096, 3.25, 804000));
  EXPECT_THAT(found.local, ElementsAre(2, 256, 0));
  EXPECT_FALSE(found.data_is_uncheckable || found.search_unfinished || found.pinned());
  EXPECT_TRUE(store_.Find("pin").value().pinned());
}

TEST_F(LaunchStoreTest, TakesTheFirstReleasesNoGainForAnUnfinishedSearch) {
  WriteFile("k", "LAUNCH_STATE_NO_GAIN 4096 0 0 0 0 0\n");
  EXPECT_TRUE(store_.Find("k").value().search_unfinished);
}

TEST_F(LaunchStoreTest, IgnoresADamagedFile) {
  for (const char* text : {"", "LAUNCH_STATE_TUNED 4096 2", "FASTEST 4096 2 0 0 3 8\n"}) {
    WriteFile("k", text);
    EXPECT_FALSE(store_.Find("k")) << text;
  }
}

TEST_F(LaunchStoreTest, EvictsTheLeastRecentlyUsedButNoPin) {
  const LaunchStore::StoredLaunch tuning{.state = v1::LAUNCH_STATE_TUNING, .stored_bytes = 100};
  PutAged("new", 1, tuning);
  PutAged("middle", 2, tuning);
  PutAged("old", 3, tuning);
  PutAged("pin", 4, {.state = v1::LAUNCH_STATE_TUNED, .stored_bytes = 1000});
  EXPECT_THAT(store_.ToEvict(3, 300), IsEmpty());
  EXPECT_THAT(store_.ToEvict(2, 300), ElementsAre("old"));
  EXPECT_THAT(store_.ToEvict(3, 199), ElementsAre("middle", "old"));
  store_.Find("old");
  EXPECT_THAT(store_.ToEvict(2, 300), ElementsAre("middle"));
}

}  // namespace
}  // namespace hone::supervisor
