// The input is the replies of hone-worker and hone-counter, each labelled with the request that it
// answers, after a first line that names the objective. A real job and a real profile get them from
// scripted_worker.c, over the real channel. A record that does not parse is sent as raw bytes.

#include <filesystem>
#include <fstream>

#include "core/workload/manifest/manifest.h"
#include "daemon/explain/measure.h"
#include "daemon/pool/device_finder.h"
#include "daemon/pool/worker_device.h"
#include "daemon/tuning/job.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

// This device's clock runs fast, so that a job takes as few samples as it can.
class FastClockDevice : public WorkerDevice {
 public:
  using WorkerDevice::WorkerDevice;
  absl::Time Now() override { return now_ += absl::Milliseconds(500); }

 private:
  absl::Time now_;
};

void WriteScript(const std::vector<Record>& records, const std::string& path) {
  std::ofstream script(path);
  for (const Record& record : records) {
    const auto* request = worker::Request::descriptor()->FindFieldByName(record.label);
    if (request == nullptr) continue;
    worker::Reply reply;
    const bool framed = ParseRecord(record, reply);
    const std::string bytes = framed ? reply.SerializeAsString() : record.text;
    const std::array<uint32_t, 4> head = {static_cast<uint32_t>(request->number()), 0, framed,
                                          static_cast<uint32_t>(bytes.size())};
    script.write(reinterpret_cast<const char*>(head.data()), sizeof head) << bytes;
  }
}

void UseDevices(const WorkerSettings& settings) {
  const auto list = DeviceFinder(settings).Find({});
  if (!list.ok()) return;
  RequireSendable(*list);
  for (const v1::Device& device : list->devices()) {
    BuilderCount(device);
    Files files(SmallBundle());
    Study::Create(Surely(ReadManifest(files)), {}, device, {}, v1::OBJECTIVE_END_TO_END)
        .IgnoreError();
  }
}

void TuneAndProfile(const WorkerSettings& settings, const Study& study) {
  const std::unique_ptr<Database> database = Surely(Database::Open(":memory:"));
  ResultStore results(*database);
  ExplanationStore explanations(*database);
  DeviceWorkers workers(settings, study.device(), 1);
  const JobOptions options{
      .budget = absl::InfiniteDuration(), .search = SearchMethod::kExhaustive, .lockstep = true};
  FastClockDevice device(workers, study, options.timeout, {});
  const absl::StatusOr<v1::TuneResult> tuned = RunJob(study, options, device, results);
  Require(!absl::IsCancelled(tuned.status()), "only the daemon cancels a job");
  if (tuned.ok()) {
    RequireSendable(*tuned);
    MeasureProfile(study, {}, device, results, explanations).IgnoreError();
  }
  Surely(explanations.AddToTotals(study.device(), device.Stats()));
  UseResults(*database, study);
}

}  // namespace

void FuzzReplies(const std::string& input) {
  const std::vector<Record> records = SplitRecords(input);
  std::string path = std::filesystem::temp_directory_path() / "hone-script-XXXXXX";
  const Descriptor file(mkstemp(path.data()));
  WriteScript(records, path);
  const WorkerSettings settings{.program = HONE_SCRIPTED_WORKER,
                                .environment = {"SCRIPT=" + path},
                                .counter_program = HONE_SCRIPTED_WORKER};
  v1::Objective objective = v1::OBJECTIVE_UNSPECIFIED;
  if (v1::Objective_Parse(records[0].text, &objective)) {
    TuneAndProfile(settings, SmallStudy(objective));
  } else {
    UseDevices(settings);
  }
  std::filesystem::remove(path);
}

}  // namespace hone::fuzz
