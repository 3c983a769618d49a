#include <SQLiteCpp/Database.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/substitute.h"
#include "core/workload/device_identity.h"
#include "daemon/store/explanations.h"
#include "daemon/store/jobs.h"
#include "daemon/store/query.h"
#include "daemon/store/results.h"
#include "daemon/store/workloads.h"
#include "daemon/tuning/profile.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

class StoreTest : public testing::Test {
 protected:
  StoreTest() { std::filesystem::create_directories(folder_); }
  ~StoreTest() override { std::filesystem::remove_all(folder_); }

  std::string Contents() const { return Must(ReadFile(path_, 1 << 30)); }

  void ExpectRefusedUntouched(const std::string& message) const {
    const std::string before = Contents();
    EXPECT_THAT(ErrorOf(Database::Open(path_)), HasSubstr(message));
    EXPECT_TRUE(Contents() == before);
  }

  const std::string folder_ = absl::StrCat(testing::TempDir(), "hone-store-", getpid());
  const std::string path_ = folder_ + "/hone.db";
};

TEST_F(StoreTest, ForgetsOnlyHoppersPeaksOfAnEarlierVersion) {
  const auto database = Must(Database::Open(path_));
  ExplanationStore store(*database);
  v1::Device device = TestDevice();
  v1::DevicePeaks peaks;
  Must(store.SavePeaks(device, peaks));
  EXPECT_TRUE(Must(store.Peaks(device)).has_value());
  device.set_compute_capability(90);
  EXPECT_FALSE(Must(store.Peaks(device)).has_value());
  peaks.set_version(1);
  Must(store.SavePeaks(device, peaks));
  EXPECT_TRUE(Must(store.Peaks(device)).has_value());
}

TEST_F(StoreTest, LearnsTheComputeCapabilityOfADeviceThatWasStoredWithout) {
  const auto database = Must(Database::Open(path_));
  ResultStore store(*database);
  for (const int capability : {0, 90, 0}) {
    v1::Device device = TestDevice();
    device.set_compute_capability(capability);
    StoredTrial trial{.strategy_key = absl::StrCat(capability)};
    Must(store.StartTrial(*Must(MakeStudy(Edited(), {}, device)), trial));
  }
  EXPECT_EQ(Must(store.AllStudies("scale")).at(0).device.compute_capability(), 90);
}

TEST_F(StoreTest, KeepsFinishedTrialsWholeAndForgetsStartedOnes) {
  const auto study = Must(MakeStudy(Edited()));
  StoredTrial done{.strategy_key = "key", .timeout = absl::Seconds(3), .fingerprint = {1.5}};
  done.trial.set_strategy("it's \"quoted\"; DROP TABLE trials");
  (*done.trial.mutable_params())["WG"] = "64";
  {
    const auto database = Must(Database::Open(path_));
    ResultStore store(*database);

    Must(store.StartTrial(*study, done));
    done.trial.set_status(v1::TRIAL_STATUS_OK);
    done.trial.mutable_accuracy()->set_worst_error(1e-7);
    done.trial.mutable_build_time()->set_seconds(1);
    done.trial.mutable_end_time()->set_seconds(2);
    for (int nanos = 0; nanos < 3; ++nanos) {
      done.trial.add_samples()->mutable_time()->set_nanos(nanos);
      if (nanos > 0) done.trial.mutable_samples(nanos)->set_throttled(nanos == 2);
      if (nanos > 0) done.trial.mutable_samples(nanos)->set_shared(nanos == 1);
      done.trial.mutable_samples(nanos)->set_round(nanos);
      Must(store.Save(*study, {&done}));
    }
    EXPECT_EQ(store.CountReached(v1::TRIAL_STATUS_OK), 1);
    StoredTrial started{.strategy_key = "key"};
    started.trial.set_strategy("running");
    Must(store.StartTrial(*study, started));
  }
  const auto database = Must(Database::Open(path_));
  ResultStore store(*database);
  EXPECT_THAT(Must(store.DeleteUnfinishedTrials()), ElementsAre("running {}"));
  const std::vector<StoredTrial> trials = Must(store.Trials(study->key(), Samples::kWith));
  ASSERT_EQ(trials.size(), 1);
  EXPECT_EQ(trials[0].trial.DebugString(), done.trial.DebugString());
  EXPECT_EQ(trials[0].timeout, done.timeout);
  EXPECT_EQ(trials[0].fingerprint, done.fingerprint);
  EXPECT_EQ(SQLite::Database(path_).execAndGet("PRAGMA journal_mode").getString(), "wal");
}

TEST_F(StoreTest, ANameMeansItsLatestRegistration) {
  const auto database = Must(Database::Open(path_));
  WorkloadStore store(*database);
  const Bundle bundle{"m.toml",
                      {{"m.toml", "x"}, {"empty", ""}, {"big", std::string(20 << 20, '\0')}}};
  v1::Workload workload;
  workload.set_name("w");
  for (const char* id : {"one", "two", "one"}) {
    workload.set_id(id);
    Must(store.Register(workload, bundle));
    EXPECT_EQ(Must(store.Resolve("w")), id);
    EXPECT_EQ(Must(store.List("", 10)).at(0).id(), id);
  }
  EXPECT_EQ(Must(store.Resolve("two")), "two");
  EXPECT_TRUE(Must(store.Load("two")).files == bundle.files);
}

TEST_F(StoreTest, MigratesInOneTransaction) {
  const std::vector<const char*> steps = {"CREATE TABLE t (a); INSERT INTO t VALUES (7)",
                                          "ALTER TABLE t ADD b DEFAULT 8", "not SQL"};
  Must(Database::Open(path_, absl::MakeSpan(steps).first(1)));
  EXPECT_FALSE(Database::Open(path_, steps).ok());
  EXPECT_EQ(SQLite::Database(path_).execAndGet("PRAGMA user_version").getInt(), 1);
  const auto database = Must(Database::Open(path_, absl::MakeSpan(steps).first(2)));
  EXPECT_EQ(Must(database->Read(
                [](SqlConnection& db) { return OneInteger(Query(db, "SELECT a + b FROM t")); })),
            15);
}

TEST_F(StoreTest, GivesTheReleasesEnergiesInJoulesAndItsTimesInSeconds) {
  const auto time = Must(MakeStudy(Edited()));
  const auto energy = Must(Study::Create({time, &time->workload()}, {}, TestDevice(),
                                         v1::CACHE_MODE_WARM, v1::OBJECTIVE_ENERGY));
  Must(Database::Open(path_, Migrations().first(2)));
  // In both studies a run takes 40 ms. It uses 2 J, which 100 W do in 20 ms.
  SQLite::Database(path_, SQLite::OPEN_READWRITE)
      .exec(absl::Substitute(R"sql(
        INSERT INTO devices VALUES (1, 'Test GPU', '', '1', x'$0');
        INSERT INTO studies VALUES (1, '$1', 'scale', '', '{}', 1, 1, 1),
                                   (2, '$2', 'scale', '', '{}', 1, 2, 3);
        INSERT INTO trials (id, study_id, strategy, strategy_key, params, status, median_ns)
          VALUES (1, 1, 'fast', 'a', '{}', 1, 40000000), (2, 2, 'fast', 'a', '{}', 1, 20000000),
                 (3, 2, 'fast', 'b', '{}', 2, NULL);
        INSERT INTO samples VALUES (1, 0, 1, 1, 0, 40000000, NULL, NULL, NULL),
                                   (2, 0, 1, 1, 0, 40000000, NULL, NULL, 2.0);
        INSERT INTO pins VALUES (2, 2);)sql",
                             absl::BytesToHexString(TestDevice().SerializeAsString()),
                             SharedKey(time->key(), TestDevice()),
                             SharedKey(energy->key(), TestDevice())));

  for (int opening = 0; opening < 2; ++opening) {
    const auto database = Must(Database::Open(path_));
    ResultStore store(*database);
    EXPECT_EQ(Must(store.Trial(time->key(), 1, Samples::kWithout)).median_score, 0.04);
    const std::vector<StoredTrial> trials = Must(store.Trials(energy->key(), Samples::kWith));
    ASSERT_EQ(trials.size(), 2);
    EXPECT_EQ(trials[0].median_score, 2);
    EXPECT_EQ(MedianScore(*energy, trials[0].trial), 2);
    EXPECT_EQ(trials[1].median_score, std::nullopt);
    EXPECT_EQ(Must(store.Pin(energy->key())), 2);
  }
}

int64_t CountRows(SqlConnection& db) { return OneInteger(Query(db, "SELECT count(*) FROM fleet")); }
void AddRow(SqlConnection& db) { Query(db, "INSERT INTO fleet VALUES ('')").exec(); }

TEST_F(StoreTest, ReadersNeitherWaitForAWriterNorSeeWhatItHasNotCommitted) {
  const auto database = Must(Database::Open(path_));
  Must(database->Write([&](SqlConnection& db) {
    AddRow(db);
    EXPECT_EQ(CountRows(db), 1);
    std::vector<std::jthread> readers(32);  // More than there are connections.
    for (std::jthread& reader : readers) {
      reader = std::jthread([&] { EXPECT_EQ(database->Read(CountRows).value_or(-1), 0); });
    }
  }));
  EXPECT_EQ(Must(database->Read(CountRows)), 1);
}

TEST_F(StoreTest, AReaderKeepsOneViewAndHoldsUpNoWriter) {
  const auto database = Must(Database::Open(path_));
  EXPECT_EQ(Must(database->Read([&](SqlConnection& db) {
              const int64_t before = CountRows(db);
              Must(database->Write(AddRow));
              return before + CountRows(db);
            })),
            0);
}

TEST_F(StoreTest, AReaderThatFailsCanBeUsedAgainAndCannotWrite) {
  const auto database = Must(Database::Open(path_));
  for (int k = 0; k < 10; ++k) {
    EXPECT_THAT(ErrorOf(database->Read([](SqlConnection& db) {
                  AddRow(db);
                  return true;
                })),
                HasSubstr("readonly"));
  }
  Must(database->Write(AddRow));
  EXPECT_EQ(Must(database->Read(CountRows)), 1);
}

TEST_F(StoreTest, IdleReadersKeepNothingInTheLog) {
  {
    const auto database = Must(Database::Open(path_));
    Must(database->Write(AddRow));
    Must(database->Read(CountRows));
    Must(database->EmptyLog());
    EXPECT_EQ(std::filesystem::file_size(path_ + "-wal"), 0);
    Must(database->Write(AddRow));
  }
  EXPECT_FALSE(std::filesystem::exists(path_ + "-wal"));
}

TEST_F(StoreTest, AFullDiskGivesAnErrorAndLosesNothing) {
  const auto database = Must(Database::Open(path_));
  WorkloadStore store(*database);
  v1::Workload workload;
  workload.set_name("w");
  workload.set_id("small");
  Must(store.Register(workload, {"m.toml", {{"m.toml", "x"}}}));
  Must(database->Write(
      [](SqlConnection& db) { OneInteger(Query(db, "PRAGMA max_page_count = 100")); }));
  workload.set_id("large");
  const absl::Status full =
      store.Register(workload, {"m.toml", {{"m.toml", std::string(1 << 20, 'x')}}});
  EXPECT_TRUE(absl::IsResourceExhausted(full));
  EXPECT_THAT(ErrorOf(full), HasSubstr("make room"));
  EXPECT_EQ(Must(store.Resolve("w")), "small");
  EXPECT_EQ(Must(store.Resolve("large")), std::nullopt);
}

TEST_F(StoreTest, KeepsEveryUnfinishedJobAndOnlyTheLatestEnded) {
  const auto database = Must(Database::Open(":memory:"));
  JobStore store(*database);
  for (int id = 1; id <= JobStore::kEndedJobsKept + 10; ++id) {
    v1::Job job;
    job.set_id(id);
    if (id > 1) job.mutable_end_time()->set_seconds(id);
    store.Put(job);
  }
  Must(store.Flush());
  EXPECT_EQ(Must(store.Unfinished()).size(), 1);
  EXPECT_EQ(Must(store.Ended(-1)).size(), JobStore::kEndedJobsKept);
  EXPECT_TRUE(absl::IsNotFound(store.Find(2).status()));
  EXPECT_EQ(Must(store.LastId()), JobStore::kEndedJobsKept + 10);
}

TEST_F(StoreTest, RefusesANewerDatabase) {
  Must(Database::Open(path_));
  SQLite::Database(path_, SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  ExpectRefusedUntouched("version 99, from a newer Hone");
}

TEST_F(StoreTest, RefusesAnotherProgramsDatabase) {
  SQLite::Database(path_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec("CREATE TABLE t (a)");
  ExpectRefusedUntouched("another program");
}

TEST_F(StoreTest, RefusesADamagedDatabase) {
  Must(Database::Open(path_));
  std::string bytes = Contents();
  std::ofstream(path_) << bytes.replace(bytes.size() / 2, 5000, 5000, 'x');
  ExpectRefusedUntouched("damaged");
  std::ofstream(path_) << "not a database";
  ExpectRefusedUntouched("damaged");
}

}  // namespace
}  // namespace hone
