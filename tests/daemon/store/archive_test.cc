#include <google/protobuf/text_format.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <sstream>

#include "core/base/durations.h"
#include "core/workload/describe.h"
#include "daemon/store/export.h"
#include "daemon/store/import.h"
#include "daemon/store/retention.h"
#include "daemon/store/workloads.h"
#include "daemon/tuning/live.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

// A simulation whose workloads are registered, as a daemon's are.
struct RegisteredSimulation : Simulation {
  RegisteredSimulation() : Simulation(5) {}

  void Register(const Edits& edits = {}, const Sizes& sizes = {}) {
    Edits all = edits;
    all.emplace_back("[64, 32]", "'range(5)'");
    Edit(5, edits, sizes);
    Must(WorkloadStore(*database).Register(Describe(study->workload()), Edited(all)));
  }

  std::string Export() const {
    std::string file;
    Must(ExportArchive(*database, {}, [&](const std::string& piece) {
      file += piece;
      return absl::OkStatus();
    }));
    return file;
  }

  absl::StatusOr<v1::ImportResponse> Import(const std::string& file) const {
    size_t offset = 0;
    const auto source = [&](std::string& piece) {
      if (offset >= file.size()) return false;
      piece = file.substr(offset, offset + 7);  // Pieces of many sizes.
      offset += piece.size();
      return true;
    };
    const absl::StatusOr<Archive> archive = Archive::Receive(source, testing::TempDir());
    return archive.ok() ? ImportArchive(*database, *archive) : archive.status();
  }

  void SweepOn(int day, const WorkloadUsage& usage = {}) const {
    Must(Sweep(*database, usage, absl::Now() + day * absl::Hours(24)));
  }

  size_t TrialCount(const Study& of) {
    return Must(store.Trials(of.key(), Samples::kWithout)).size();
  }
};

// Stores two versions, a failure, a retired winner, a pin and live samples.
void Populate(RegisteredSimulation& daemon) {
  daemon.Register({{"// fast", "// older"}});
  Must(daemon.Tune(Fastest(1)));
  daemon.Register();
  const int64_t winner =
      Must(daemon.Tune([](const Launch& launch) {
        if (Position(launch) == 2)
          return Outcome{
              .status = v1::TRIAL_STATUS_WRONG_RESULT, .detail = "é\n\"", .fingerprint = {1, NAN}};
        return Took(Position(launch) >= 3 ? 1 : 2);
      }))
          .best()
          .trial_id();
  Must(daemon.store.SetPin(*daemon.study, winner));
  Must(daemon.store.UpdateLive(daemon.study->key(), winner, [](v1::LiveSamples& live) {
    AddLiveSamples(live, {absl::Milliseconds(3)}, std::nullopt, absl::Now());
  }));
}

TEST(Archive, CarriesEverythingToAnEmptyHomeAndAddsNothingTwice) {
  RegisteredSimulation from;
  Populate(from);
  const std::string file = from.Export();
  RegisteredSimulation to;
  EXPECT_EQ(Must(to.Import(file)).trial_count(), 10);
  EXPECT_TRUE(to.Export() == file);
  EXPECT_EQ(to.Ask().best.DebugString(), from.Ask().best.DebugString());
  EXPECT_EQ(Must(WorkloadStore(*to.database).Resolve("scale")), from.study->workload().id);
  EXPECT_EQ(Must(to.Import(file)).ByteSizeLong(), 0);
  EXPECT_TRUE(to.Export() == file);
}

TEST(Archive, ALaterExportBringsTheLaterWinnerToAHomeWithItsOwnResults) {
  RegisteredSimulation from;
  from.Register();
  from.options.trial_limit = 3;
  EXPECT_EQ(from.Winner(Fastest(1)), 1);
  RegisteredSimulation to;
  to.Register({}, {{"n", 7}});
  Must(to.Tune(Fastest(2)));
  to.Edit(5);
  Must(to.Import(from.Export()));
  EXPECT_EQ(to.Ask().best.params().at("WG"), "1");

  EXPECT_EQ(from.Winner([](const Launch& launch) { return Took(Position(launch) == 4 ? 0.5 : 1); }),
            4);
  Must(to.Import(from.Export()));
  const v1::Best best = to.Ask().best;
  EXPECT_EQ(best.profile().DebugString(), from.Ask().best.profile().DebugString());
  EXPECT_EQ(best.evidence().incumbent_trial_id(), to.Trials()[1].trial.id());
  EXPECT_EQ(to.Trials()[1].trial.samples_size(), from.Trials()[1].trial.samples_size());
}

TEST(Archive, AWrongResultOnEitherSideOutlastsAPassOnTheOther) {
  RegisteredSimulation passed;
  passed.Register();
  EXPECT_EQ(passed.Winner(Fastest(1)), 1);
  RegisteredSimulation failed;
  Must(failed.Import(passed.Export()));
  failed.Winner([](const Launch& launch) {
    return Position(launch) == 1 ? Outcome{v1::TRIAL_STATUS_WRONG_RESULT} : Took(1);
  });
  EXPECT_EQ(passed.Winner(Fastest(1)), 1);
  Must(failed.Import(passed.Export()));
  Must(passed.Import(failed.Export()));
  for (RegisteredSimulation* daemon : {&failed, &passed}) {
    EXPECT_FALSE(daemon->Trials()[1].passed());
    EXPECT_NE(WgOf(daemon->Ask()), "1");
  }
}

// `file` as version 0.1.0 would have written it, for which `per_second` units of score are a
// second.
std::string InReleasedForm(std::string file, double per_second) {
  const auto source = [&](std::string& piece) {
    return !(piece = std::exchange(file, {})).empty();
  };
  std::ostringstream released;
  released << "hone archive 1\n";
  Must(Must(Archive::Receive(source, testing::TempDir())).ForEach([&](v1::ArchiveRecord& record) {
    if (record.has_trial()) {
      v1::ArchivedTrial& trial = *record.mutable_trial();
      EXPECT_FALSE(trial.has_median_time());
      *trial.mutable_median_time() = ToProto(absl::Seconds(trial.median_score() / per_second));
      trial.clear_median_score();
      trial.mutable_trial()->clear_verification();
    }
    google::protobuf::util::SerializeDelimitedToOstream(record, &released);
  }));
  RunningHash hash;
  hash.Add(released.str());
  return released.str() + hash.Finish();
}

TEST(Archive, OfTheReleaseGivesEnergiesInJoulesAndTimesInSeconds) {
  for (const auto& [objective, per_second, first, second] :
       {std::tuple(v1::OBJECTIVE_ENERGY, 100.0, 6.0, 2.0), {v1::OBJECTIVE_TIME, 1, 0.01, 0.04}}) {
    RegisteredSimulation from;
    from.Register();
    from.SetObjective(objective);
    Must(from.Tune(SecondIsFrugal));
    RegisteredSimulation to;
    to.SetObjective(objective);
    Must(to.Import(InReleasedForm(from.Export(), per_second)));
    EXPECT_DOUBLE_EQ(to.Trials()[0].median_score.value(), first);
    EXPECT_DOUBLE_EQ(to.Trials()[1].median_score.value(), second);
    EXPECT_EQ(WgOf(to.Ask()), WgOf(from.Ask()));

    RegisteredSimulation onward;  // The new form is not converted again.
    onward.SetObjective(objective);
    Must(onward.Import(to.Export()));
    EXPECT_DOUBLE_EQ(onward.Trials()[1].median_score.value(), second);
  }
}

TEST(Archive, MovesANameToANewVersionThatComputesTheSame) {
  RegisteredSimulation from;
  from.Register({{"// fast", "// faster"}});
  RegisteredSimulation to;
  to.Register();
  EXPECT_FALSE(Must(to.Import(from.Export())).has_notice());
  EXPECT_EQ(Must(WorkloadStore(*to.database).Resolve("scale")), from.study->workload().id);
}

TEST(Archive, ADamagedFileChangesNothing) {
  RegisteredSimulation from;
  Populate(from);
  const std::string file = from.Export();
  RegisteredSimulation to;
  const std::string before = to.Export();
  Rng rng(1);
  for (int k = 0; k < 100; ++k) {
    std::string damaged = file;
    const size_t position = k < 40 ? k / 2 : rng() % file.size();
    k % 2 == 0 ? damaged.resize(position) : void(damaged[position] ^= 0x10);
    EXPECT_TRUE(absl::IsInvalidArgument(to.Import(damaged).status())) << k;
  }
  EXPECT_THAT(ErrorOf(to.Import("hone archive 3\n" + file)), HasSubstr("newer Hone"));
  EXPECT_THAT(ErrorOf(to.Import(absl::StrReplaceAll(file, {{"\n", "\r\n"}}))),
              HasSubstr("line ends"));
  EXPECT_TRUE(to.Export() == before);
}

TEST(Archive, AWellFormedFileWithABadLastRecordChangesNothing) {
  std::string file;
  ArchiveWriter writer([&](const std::string& piece) {
    file += piece;
    return absl::OkStatus();
  });
  v1::ArchiveRecord record;
  record.mutable_study()->set_id("key");
  Must(writer.Write(record));
  record.set_pinned_trial_id(9);
  Must(writer.Write(record));
  Must(writer.Finish());
  RegisteredSimulation to;
  const std::string before = to.Export();
  EXPECT_THAT(ErrorOf(to.Import(file)), HasSubstr("trial is missing"));
  EXPECT_TRUE(to.Export() == before);
}

TEST(Archive, RefusesAFigureThatCouldNotBeAddedUpOrPrinted) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"study { objective: 99 }", "objective"},
      {"study { peaks { measure_time { nanos: -1 } } }", "measure_time"},
      {"trial { trial { samples { joules: nan } } }", "joules"},
      {"trial { timeout { seconds: 1 nanos: -1 } }", "timeout"},
      {"trial { live { level { seconds: 999999999999 } } }", "level"},
      {"trial { explanation { execution_stats { flops: 9223372036854775807 } } }", "flops"},
      {"promotion { order: -1 }", "order"}};
  RegisteredSimulation to;
  for (const auto& [text, field] : cases) {
    std::string file;
    ArchiveWriter writer([&](const std::string& piece) {
      file += piece;
      return absl::OkStatus();
    });
    v1::ArchiveRecord record;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &record));
    Must(writer.Write(record));
    Must(writer.Finish());
    EXPECT_THAT(ErrorOf(to.Import(file)), HasSubstr(field + " is out of range"));
  }
}

TEST(Retention, DeletesAnUnusedVersionThenItsTrialsAndKeepsTheRest) {
  RegisteredSimulation daemon;
  Populate(daemon);
  const int64_t winner = daemon.Ask().best.trial_id();
  daemon.SweepOn(29);
  EXPECT_EQ(Must(daemon.store.Live(winner)).times_ns_size(), 1);
  daemon.SweepOn(31);
  EXPECT_EQ(Must(daemon.store.Live(winner)).times_ns_size(), 0);
  EXPECT_EQ(Must(WorkloadStore(*daemon.database).Versions("scale")).size(), 1);
  EXPECT_EQ(daemon.TrialCount(*daemon.study), 10);
  daemon.SweepOn(62);
  EXPECT_EQ(daemon.TrialCount(*daemon.study), 5);
  EXPECT_EQ(daemon.Ask().best.trial_id(), winner);
}

TEST(Retention, PassesOverAWorkloadThatNoLongerParses) {
  RegisteredSimulation daemon;
  Populate(daemon);
  v1::Workload broken;
  broken.set_id("broken");
  broken.set_name("first by name");
  Must(WorkloadStore(*daemon.database).Register(broken, {"m.toml", {{"m.toml", "not TOML"}}}));
  for (const int day : {31, 62}) daemon.SweepOn(day);
  EXPECT_EQ(daemon.TrialCount(*daemon.study), 5);
}

TEST(Devices, OfOneNameShareResultsOnlyIfTheirUnitsAndLimitsAgree) {
  RegisteredSimulation maker;
  Populate(maker);
  RegisteredSimulation importer;
  Must(importer.Import(maker.Export()));
  const std::shared_ptr<const Study> made = maker.study;
  std::vector<v1::Device> devices(4, TestDevice());
  devices[0].set_compute_units(48);
  devices[1].set_max_work_group_size(512);
  devices[2].set_local_memory_bytes(1 << 16);
  devices[3].set_global_memory_bytes(int64_t{15} << 30);
  devices[3].set_max_allocation_bytes(int64_t{2} << 30);
  for (RegisteredSimulation* daemon : {&maker, &importer}) {
    std::vector<v1::Provenance> found;
    for (const v1::Device& device : devices) {
      daemon->study = Must(Study::Create({made, &made->workload()}, {}, device));
      found.push_back(daemon->Ask().best.provenance());
    }
    EXPECT_THAT(found, ElementsAre(v1::PROVENANCE_DEFAULT, v1::PROVENANCE_DEFAULT,
                                   v1::PROVENANCE_DEFAULT, v1::PROVENANCE_PINNED));
  }
}

TEST(Retention, KeepsAnOldVersionThatAClientStillAsksFor) {
  RegisteredSimulation daemon;
  Populate(daemon);
  const WorkloadUsage usage{
      .workload_ids = {Must(WorkloadStore(*daemon.database).Versions("scale"))[1].id()}};
  for (const int day : {31, 62, 93}) daemon.SweepOn(day, usage);
  EXPECT_EQ(daemon.TrialCount(*daemon.study), 10);
}

TEST(Retention, KeepsAStudyWhoseManifestWasOnlyReworded) {
  RegisteredSimulation daemon;
  daemon.Register();
  Must(daemon.Tune(Fastest(1)));
  daemon.Register({{"shape = [\"n\"]", "shape = [\"1 * n\"]"}});
  for (const int day : {31, 62, 93}) daemon.SweepOn(day);
  EXPECT_EQ(daemon.Ask().best.provenance(), v1::PROVENANCE_TUNED);
}

TEST(Retention, KeepsTheTrialsOfEveryDriver) {
  RegisteredSimulation daemon;
  daemon.Register();
  Must(daemon.Tune(Fastest(1)));
  const std::shared_ptr<const Study> older = daemon.study;
  v1::Device newer = TestDevice();
  newer.set_driver_version("2");
  daemon.study = Must(Study::Create({older, &older->workload()}, {}, newer));
  Must(daemon.Tune(Fastest(2)));
  for (const int day : {31, 62, 93}) daemon.SweepOn(day);
  EXPECT_EQ(daemon.TrialCount(*older), 5);
  EXPECT_EQ(daemon.TrialCount(*daemon.study), 5);
}

TEST(Archive, OfTheCurrentVersionHoldsNothingOfAnOlderOne) {
  RegisteredSimulation from;
  Populate(from);
  std::string file;
  const Versions current = {{from.study, &from.study->workload()}};
  Must(ExportVersions(*from.database, current, [&](const std::string& piece) {
    file += piece;
    return absl::OkStatus();
  }));
  EXPECT_THAT(from.Export(), HasSubstr("// older"));
  EXPECT_THAT(file, testing::Not(HasSubstr("// older")));
  RegisteredSimulation to;
  EXPECT_EQ(Must(to.Import(file)).trial_count(), 5);
  EXPECT_EQ(to.Ask().best.params().at("WG"), from.Ask().best.params().at("WG"));
  EXPECT_EQ(to.Ask().best.provenance(), v1::PROVENANCE_PINNED);
}

TEST(Archive, IsNotWrittenWithARecordThatAnImportWouldRefuse) {
  ArchiveWriter writer([](const std::string&) { return absl::OkStatus(); });
  v1::ArchiveRecord record;
  record.mutable_file()->mutable_content()->resize(16 << 20);
  EXPECT_THAT(ErrorOf(writer.Write(record)), HasSubstr("16 MiB"));
}

}  // namespace
}  // namespace hone
