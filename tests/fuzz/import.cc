// The input is an archive's records. The target frames them and adds the hash, which no fuzzer
// could guess, as it does the digests that $STUDY, $BASIS, $STRATEGY and $WORKLOAD stand for. A
// record that is no message goes into the file as it is.

#include <google/protobuf/util/delimited_message_util.h>

#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/header/header.h"
#include "daemon/range/range_job.h"
#include "daemon/range/range_summary.h"
#include "daemon/store/archive_file.h"
#include "daemon/tuning/job.h"
#include "daemon/tuning/live.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/targets.h"
#include "tests/support/replay_device.h"

namespace hone::fuzz {
namespace {

std::string ToArchive(const std::string& input, const Study& study) {
  std::ostringstream file;
  for (Record& record : SplitRecords(input)) {
    absl::StrReplaceAll({{"$STUDY", study.key()},
                         {"$BASIS", study.workload().basis},
                         {"$STRATEGY", study.workload().strategies[0].key},
                         {"$WORKLOAD", study.workload().id},
                         {"$DEVICE", study.device().ShortDebugString()},
                         {"$MANIFEST", absl::CEscape(SmallBundle().files[kManifestName])}},
                        &record.text);
    v1::ArchiveRecord message;
    if (record.label.empty()) {
      file << record.text << '\n';
    } else if (ParseRecord(record, message)) {
      google::protobuf::util::SerializeDelimitedToOstream(message, &file);
    } else {
      file << record.text;
    }
  }
  RunningHash hash;
  hash.Add(file.str());
  return file.str() + hash.Finish();
}

// As the daemon goes on to do: hears from a client, and tunes further.
void BuildOn(Database& database, const Study& study) {
  ResultStore results(database);
  for (const StoredTrial& stored : Surely(results.Trials(study.key(), Samples::kWithout))) {
    Surely(results.UpdateLive(study.key(), stored.trial.id(), [&](v1::LiveSamples& live) {
      AddLiveSamples(live, {absl::Milliseconds(1)}, absl::Microseconds(1), absl::Now());
    }));
  }
  ReplayDevice device([](const auto&) { return Outcome{.time = absl::Milliseconds(200)}; });
  const auto tuned = RunJob(study, {.budget = absl::Seconds(2), .lockstep = true}, device, results);
  if (!absl::IsFailedPrecondition(tuned.status())) RequireSendable(Surely(tuned));
}

// Serves, exports and extends any portfolio that the archive had.
void UseRange(Database& database, const Study& study) {
  ResultStore results(database);
  const std::optional<v1::RangeSummary> summary = Surely(SummarizeRange(results, study));
  if (!summary) return;
  RequireSendable(*summary);
  const auto portfolio =
      std::make_shared<v1::Portfolio>(Surely(FindPortfolio(results, study))->message());
  const std::shared_ptr<const Workload> workload(std::shared_ptr<void>(), &study.workload());
  Surely(WriteHeader({{.workload = workload, .device = study.device(), .portfolio = portfolio}},
                     "hone"));
  RangeTask task;
  (*task.range.add_listed()->mutable_sizes())["n"] = 16;
  ReplayDevice device([](const auto&) { return Outcome{.time = absl::Milliseconds(200)}; });
  const auto tuned = RunRangeJob(study, task, {.budget = absl::Seconds(2)}, device, results);
  if (!absl::IsFailedPrecondition(tuned.status())) RequireSendable(Surely(tuned));
}

}  // namespace

void FuzzImport(const std::string& input) {
  const Study& study = SmallStudy(v1::OBJECTIVE_TIME);
  const std::string file = ToArchive(input, study);
  const std::unique_ptr<Database> database = Surely(Database::Open(":memory:"));
  if (const absl::Status imported = Import(*database, file); !imported.ok()) {
    if (!absl::IsInvalidArgument(imported)) Surely(imported);
    Require(Export(*database).size() == 15 + RunningHash::kBytes, "a refusal imports nothing");
    return;
  }
  UseRange(*database, study);
  if (input.size() % 2 == 0) BuildOn(*database, study);
  // A database that has trials gives new ids.
  if (input.size() % 3 == 0) Import(*database, file).IgnoreError();
  UseResults(*database, study);
}

}  // namespace hone::fuzz
