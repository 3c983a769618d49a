// The parts of query_speed.py that Python is too slow for. Both act on $HONE_HOME.
//
//   query_load fill FOLDER SIZE STUDIES   stores tuned studies of a workload, with made-up samples
//   query_load ask NAME SIZE STUDIES      times GetBest on them beside an empty call, as JSON
//   query_load flood NAME SIZE STUDIES    asks for each once, and meanwhile times GetBest on the
//                                         first beside an empty call
//
// Study k has the default sizes, but for SIZE = 1024 + 2 k.

#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/security/credentials.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <thread>

#include "absl/strings/str_format.h"
#include "core/base/home.h"
#include "core/base/status.h"
#include "core/stats/summary.h"
#include "core/workload/manifest/manifest.h"
#include "daemon/store/rows.h"
#include "hone/v1/service.grpc.pb.h"

namespace hone {
namespace {

constexpr int kTrialsPerStudy = 50;
constexpr int kSamplesPerTrial = 10;
constexpr int kBlocks = 10;
constexpr int kCallsPerBlock = 500;
constexpr int kThreads = 4;

using Call = std::function<grpc::Status(Rng&)>;

int64_t SizeOf(uint64_t study) { return static_cast<int64_t>(1024 + 2 * study); }

double Seconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void StoreStudy(SqlConnection& db, const Study& study, Rng& rng) {
  const int64_t row = WriteStudy(db, StoredStudy::Of(study));
  v1::ArchivedPromotion promoted;
  for (int k = 0; k < kTrialsPerStudy; ++k) {
    int strategy = static_cast<int>(rng() % study.spaces().size());
    if (study.spaces()[strategy].empty()) strategy = study.default_candidate().strategy;
    const Candidate candidate{strategy, study.spaces()[strategy].Sample(rng)};
    StoredTrial stored{.strategy_key = study.StrategyOf(candidate).key, .median_score = 100e-6};
    // All but the winner are retired, so that small spaces also give that many trials.
    if (k > 0) stored.strategy_key = absl::StrCat(k, stored.strategy_key);
    stored.trial.set_strategy(study.StrategyOf(candidate).name);
    const Params params = study.ParamsOf(candidate);
    stored.trial.mutable_params()->insert(params.begin(), params.end());
    stored.trial.set_status(v1::TRIAL_STATUS_OK);
    for (int sample = 0; sample < kSamplesPerTrial; ++sample) {
      stored.trial.add_samples()->mutable_time()->set_nanos(100'000 +
                                                            static_cast<int>(rng() % 999));
    }
    stored.trial.set_id(InsertTrial(db, row, stored));
    WriteTrial(db, stored);
    if (k == 0) promoted.mutable_promotion()->set_trial_id(stored.trial.id());
  }
  promoted.mutable_promotion()->set_workload_id(study.workload().id);
  promoted.mutable_promotion()->mutable_evidence()->mutable_speedup_over_default()->set_ratio(2);
  InsertPromotion(db, row, promoted);
}

absl::Status Fill(const Home& home, v1::Hone::Stub& stub, const std::string& folder,
                  const std::string& size, int studies) {
  grpc::ClientContext context;
  v1::GetDeviceResponse device;
  if (!stub.GetDevice(&context, {}, &device).ok()) return absl::UnavailableError("no device");
  grpc::ClientContext stopping;  // The database has one writer.
  v1::StopResponse stopped;
  stub.Stop(&stopping, {}, &stopped);
  while (home.Owner()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  Files files = Files::OnDisk(folder);
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(files));
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Database::Open(home.database()));
  Rng rng(1);
  for (int k = 0; k < studies; ++k) {
    HONE_ASSIGN_OR_RETURN(const auto study,
                          Study::Create(workload, {{size, SizeOf(k)}}, device.device()));
    HONE_RETURN_IF_ERROR(database->Write([&](SqlConnection& db) { StoreStudy(db, *study, rng); }));
  }
  return absl::OkStatus();
}

// Alternates the two calls, so that both meet the same machine: in blocks, which keeps the empty
// call in the processor's caches, and then call by call, which does not.
absl::Status Compare(const std::array<Call, 2>& calls) {
  std::array<std::vector<double>, 2> latencies;
  std::array<double, 2> parallel_seconds{};
  std::atomic<bool> failed = false;
  Rng rng(2);
  for (int block = 0; block < 2 * kBlocks; ++block) {
    const Call& call = calls[block % 2];
    for (int k = 0; k < kCallsPerBlock; ++k) {
      latencies[block % 2].push_back(Seconds([&] { failed = !call(rng).ok() || failed; }));
    }
    parallel_seconds[block % 2] += Seconds([&] {
      std::array<std::jthread, kThreads> threads;
      for (std::jthread& thread : threads) {
        thread = std::jthread([&, own = Rng(rng())]() mutable {
          for (int k = 0; k < kCallsPerBlock; ++k) failed = !call(own).ok() || failed;
        });
      }
    });
  }
  std::array<std::vector<double>, 2> in_turn;
  for (int k = 0; k < kBlocks * kCallsPerBlock; ++k) {
    in_turn[k % 2].push_back(Seconds([&] { failed = !calls[k % 2](rng).ok() || failed; }));
  }
  if (failed) return absl::InternalError("a call failed");
  constexpr double kCalls = kBlocks * kThreads * kCallsPerBlock;
  std::cout << absl::StrFormat(R"("in_turn": %g, )",
                               stats::Median(in_turn[1]) / stats::Median(in_turn[0]));
  std::cout << absl::StrFormat(R"("empty_s": %g, "best_s": %g, "empty_rate": %g, "best_rate": %g})",
                               stats::Median(latencies[0]), stats::Median(latencies[1]),
                               kCalls / parallel_seconds[0], kCalls / parallel_seconds[1]);
  return absl::OkStatus();
}

class Caller {
 public:
  Caller(std::shared_ptr<grpc::Channel> channel, std::string name, std::string size)
      : channel_(std::move(channel)), name_(std::move(name)), size_(std::move(size)) {}

  grpc::Status Ask(uint64_t study, bool must_be_tuned) {
    v1::GetBestRequest request;
    request.mutable_study()->set_workload(name_);
    (*request.mutable_study()->mutable_sizes())[size_] = SizeOf(study);
    grpc::ClientContext context;
    v1::GetBestResponse response;
    const grpc::Status status = stub_.GetBest(&context, request, &response);
    const bool is_tuned = response.best().provenance() == v1::PROVENANCE_TUNED;
    return is_tuned || !must_be_tuned ? status : grpc::Status::CANCELLED;
  }

  grpc::Status AskNothing() {
    grpc::ClientContext context;
    v1::StopResponse empty;
    return grpc::internal::BlockingUnaryCall(channel_.get(), health_, &context, v1::StopRequest(),
                                             &empty);
  }

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  const std::string name_;
  const std::string size_;
  v1::Hone::Stub stub_{channel_};
  const grpc::internal::RpcMethod health_{"/grpc.health.v1.Health/Check",
                                          grpc::internal::RpcMethod::NORMAL_RPC, channel_};
};

absl::Status Ask(Caller& caller, int studies) {
  std::vector<double> first(studies);
  for (int k = 0; k < studies; ++k) first[k] = Seconds([&] { caller.Ask(k, true); });
  std::cout << absl::StrFormat(R"({"first_s": %g, )", stats::Median(first));
  return Compare({[&](Rng& /*rng*/) { return caller.AskNothing(); },
                  [&](Rng& rng) { return caller.Ask(rng() % studies, true); }});
}

absl::Status Flood(Caller& caller, int studies) {
  std::vector<double> first, again, empty;
  bool failed = false;
  for (int k = 1; k <= studies && !failed; ++k) {
    first.push_back(Seconds([&] { failed |= !caller.Ask(k, false).ok(); }));
    empty.push_back(Seconds([&] { failed |= !caller.AskNothing().ok(); }));
    again.push_back(Seconds([&] { failed |= !caller.Ask(0, false).ok(); }));
  }
  if (failed) return absl::InternalError("a call failed");
  std::cout << absl::StrFormat(R"({"first_s": %g, "best_s": %g, "empty_s": %g})",
                               stats::Median(first), stats::Median(again), stats::Median(empty));
  return absl::OkStatus();
}

absl::Status Run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) return Invalid("query_speed.py runs this program");
  HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
  const auto channel =
      grpc::CreateChannel("unix:" + home.ShortSocketPath(), grpc::InsecureChannelCredentials());
  v1::Hone::Stub stub(channel);
  const int studies = std::stoi(arguments[4]);
  if (arguments[1] == "fill") return Fill(home, stub, arguments[2], arguments[3], studies);
  Caller caller(channel, arguments[2], arguments[3]);
  return arguments[1] == "ask" ? Ask(caller, studies) : Flood(caller, studies);
}

}  // namespace
}  // namespace hone

int main(int argc, char** argv) {
  const absl::Status status = hone::Run({argv, argv + argc});
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
