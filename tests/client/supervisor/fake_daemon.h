#ifndef HONE_TESTS_CLIENT_SUPERVISOR_FAKE_DAEMON_H_
#define HONE_TESTS_CLIENT_SUPERVISOR_FAKE_DAEMON_H_

#include <grpcpp/grpcpp.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/supervisor/daemon_sync.h"
#include "core/workload/manifest/manifest.h"
#include "hone/v1/service.grpc.pb.h"
#include "tests/client/supervisor/session_fixture.h"

namespace hone::supervisor {

// Serves a home's socket, gives the answers that a test sets, and keeps what it is sent.
// It takes no lock, so a test may use its members only while no call is under way.
class FakeDaemon : public v1::Hone::Service {
 public:
  explicit FakeDaemon(const Home& home) {
    device.set_index(3);
    device.set_name(kDeviceName);
    device.set_driver_version(kDriverVersion);
    SetSearching();
    server_ =
        grpc::ServerBuilder()
            .AddListeningPort("unix:" + home.ShortSocketPath(), grpc::InsecureServerCredentials())
            .RegisterService(this)
            .BuildAndStart();
  }

  // Answers with the default candidate, as the daemon does before a search has ended.
  v1::Best& SetSearching() {
    answer.set_revision(answer.revision() + 1);
    return *answer.mutable_best() = {};
  }

  // Answers with a checked winner that takes 1 ms.
  v1::Best& SetWinner(int64_t local_size, double speedup) {
    v1::Best& best = SetSearching();
    best.set_provenance(v1::PROVENANCE_TUNED);
    best.set_checked(true);
    best.mutable_plan()->add_launches()->add_local_size(local_size);
    best.mutable_profile()->mutable_median_time()->set_nanos(1'000'000);
    best.mutable_evidence()->mutable_speedup_over_default()->set_ratio(speedup);
    return best;
  }

  v1::Device device;
  v1::GetBestResponse answer;
  grpc::Status answer_status;
  v1::ListTrialsResponse trials;
  std::set<std::string> workloads;  // The names that it knows.
  std::set<std::string> pinned;

  std::vector<std::map<std::string, std::string>> uploads;  // Each registration's files.
  std::vector<v1::GetBestRequest> queries;
  std::vector<v1::TimingReport> reports;

 private:
  using Context = grpc::ServerContext;

  grpc::Status Knows(const std::string& name) const {
    return workloads.contains(name) ? grpc::Status() : grpc::Status(grpc::NOT_FOUND, "unknown");
  }

  grpc::Status ListDevices(Context*, const v1::ListDevicesRequest*,
                           v1::ListDevicesResponse* response) override {
    *response->add_devices() = device;
    return {};
  }

  grpc::Status CheckWorkload(Context*, const v1::CheckWorkloadRequest* request,
                             v1::CheckWorkloadResponse*) override {
    return Knows(request->workload());
  }

  grpc::Status RegisterWorkload(Context*, grpc::ServerReader<v1::RegisterWorkloadRequest>* reader,
                                v1::RegisterWorkloadResponse*) override {
    std::map<std::string, std::string>& files = uploads.emplace_back();
    for (v1::RegisterWorkloadRequest request; reader->Read(&request);) {
      for (const v1::FileChunk& chunk : request.chunks()) files[chunk.path()] += chunk.content();
    }
    Files bundle(Bundle{.files = files});
    workloads.insert(Must(ReadManifest(bundle))->name);
    return {};
  }

  grpc::Status ForgetWorkload(Context*, const v1::ForgetWorkloadRequest* request,
                              v1::ForgetWorkloadResponse*) override {
    if (request->unless_pinned() && pinned.contains(request->name())) {
      return {grpc::FAILED_PRECONDITION, "pinned"};
    }
    workloads.erase(request->name());
    return {};
  }

  grpc::Status GetBest(Context*, const v1::GetBestRequest* request,
                       v1::GetBestResponse* response) override {
    queries.push_back(*request);
    *response = answer;
    return answer_status.ok() ? Knows(request->study().workload()) : answer_status;
  }

  grpc::Status ListTrials(Context*, const v1::ListTrialsRequest*,
                          v1::ListTrialsResponse* response) override {
    *response = trials;
    return {};
  }

  grpc::Status ReportTimings(Context*, const v1::ReportTimingsRequest* request,
                             v1::ReportTimingsResponse* response) override {
    for (const v1::TimingReport& report : request->reports()) {
      reports.push_back(report);
      v1::ReportReceipt& receipt = *response->add_receipts();
      if (workloads.contains(report.study().workload())) receipt.set_revision(answer.revision());
    }
    return {};
  }

  std::unique_ptr<grpc::Server> server_;
};

// A session of `hone run`, with a fake daemon in its home.
class RunSessionTest : public SessionTest {
 protected:
  static constexpr LaunchStore::StoredLaunch kStoredWinner{
      .state = v1::LAUNCH_STATE_TUNED, .local = {32}, .speedup = 2, .saved_ns = 1000};

  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment yet.
  static void SetUpTestSuite() { unsetenv("HONE_ADDRESS"); }

  RunSessionTest() : SessionTest(layer::SessionMode::kRun) {}

  Home OpenHome() const { return Must(Home::Open(folder_)); }

  absl::StatusOr<rpc::Client> Connect() {
    ++connect_count_;
    if (!connect_status_.ok()) return connect_status_;
    return rpc::Client::Open({.home = folder_});
  }

  // Announces a launch that an earlier run has registered and stored.
  LaunchSlot& AddRegistered(const LaunchStore::StoredLaunch& stored,
                            const std::string& kernel = "add") {
    LaunchSlot& slot = AddLaunch(AddKernel(kernel));
    store_.Put(WorkloadName(slot), stored);
    daemon_.workloads.insert(WorkloadName(slot));
    return slot;
  }

  LaunchStore::StoredLaunch Stored(const LaunchSlot& slot) {
    return store_.Find(WorkloadName(slot)).value();
  }

  // The work-group size that the layer would apply, or 0.
  static uint64_t Applied(const LaunchSlot& slot) { return layer::Unpack(slot.tuned_local)[0]; }

  const Home home_ = OpenHome();
  const LaunchStore store_{folder_};
  FakeDaemon daemon_{home_};
  absl::Status connect_status_;
  int connect_count_ = 0;
};

}  // namespace hone::supervisor

#endif  // HONE_TESTS_CLIENT_SUPERVISOR_FAKE_DAEMON_H_
