// Tunes one recorded space on several nodes that share a real broker, and prints what happened as
// JSON. fleet_speed.py drives it. The jobs, stores and messages are real; devices replay the
// recorded times on a common clock that stands still while any node computes or sends.

#include <cmath>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/search/recorded_space.h"
#include "core/workload/manifest/manifest.h"
#include "daemon/fleet/fleet.h"
#include "daemon/store/fleet_store.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/job.h"
#include "tests/support/replay_device.h"

namespace hone {
namespace {

using nlohmann::json;

constexpr double kNoise = 0.01;
// Nodes within one step of the clock run at once, and race each other for claims.
constexpr absl::Duration kStep = absl::Milliseconds(100);

struct Recorded {
  std::optional<double> seconds;  // Absent if the candidate failed.
  absl::Duration build_time;
};
using Times = std::map<Params, Recorded>;

class CommonClock {
 public:
  CommonClock(int nodes, std::function<void()> settle)
      : running_(nodes), settle_(std::move(settle)) {}

  void Reach(absl::Time time) {
    std::unique_lock lock(mutex_);
    if (time < horizon_) return;
    waiting_.insert(time);
    Pause();
    moved_.wait(lock, [&] { return time < horizon_; });
  }

  void Leave() {
    const std::scoped_lock lock(mutex_);
    Pause();
  }

 private:
  void Pause() {
    if (--running_ > 0 || waiting_.empty()) return;
    settle_();
    horizon_ = *waiting_.begin() + kStep;
    running_ =
        static_cast<int>(std::erase_if(waiting_, [&](absl::Time time) { return time < horizon_; }));
    moved_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable moved_;
  int running_;
  const std::function<void()> settle_;
  std::multiset<absl::Time> waiting_;
  absl::Time horizon_ = absl::UnixEpoch() + kStep;
};

class PacedDevice : public ReplayDevice {
 public:
  PacedDevice(const Study& study, const Times& times, int builders, uint64_t seed,
              CommonClock& clock)
      : ReplayDevice(
            [&study, &times, rng = Rng(seed)](const Launch& launch) mutable -> Outcome {
              const std::optional<double> seconds =
                  times.at(study.ParamsOf(launch.candidate)).seconds;
              if (!seconds) return {v1::TRIAL_STATUS_LAUNCH_FAILED};
              const double noise = std::exp(std::normal_distribution(0.0, kNoise)(rng));
              return {.time = absl::Seconds(*seconds * noise)};
            },
            builders),
        clock_(clock) {
    SetBuildTimes([&study, &times](const Candidate& candidate) {
      return times.at(study.ParamsOf(candidate)).build_time;
    });
  }

  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration /*wait*/) override {
    return Paced(ReplayDevice::TakeBuild(kStep));
  }
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                StartingMemory memory) override {
    return Paced(ReplayDevice::Check(candidate, timeout, memory));
  }
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override {
    return Paced(ReplayDevice::Time(candidate, timeout));
  }

 private:
  template <typename T>
  T Paced(T result) {
    clock_.Reach(Now());
    return result;
  }

  CommonClock& clock_;
};

struct Node {
  void Join(const std::string& url) {
    // The broker's own clock does not stand still, so a lease has to outlast a slow replay.
    const FleetSettings settings{
        .urls = url, .lease = absl::Minutes(1), .timeout = absl::Seconds(30)};
    fleet = Fleet::Start(settings, *database, results).value();
    while (!fleet->Status().connected()) absl::SleepFor(absl::Milliseconds(1));
  }

  void AwaitDelivery() const {
    while (fleet && FleetStore(*database).CountUnsent().value() > 0) {
      absl::SleepFor(absl::Microseconds(200));
    }
  }

  std::unique_ptr<Database> database = Database::Open(":memory:").value();
  ResultStore results{*database};
  std::unique_ptr<Fleet> fleet;
  json record;
};

std::string ReadFile(const std::string& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

template <typename Message>
json Describe(const Message& message, const Times& times) {
  const Params params(message.params().begin(), message.params().end());
  const std::optional<double> seconds = times.at(params).seconds;
  return {{"params", json(params).dump()}, {"seconds", seconds ? json(*seconds) : json()}};
}

void Tune(Node& node, const Study& study, const Times& times, int builders, uint64_t seed,
          CommonClock& clock) {
  PacedDevice device(study, times, builders, seed, clock);
  const JobOptions options{.budget = absl::InfiniteDuration(), .seed = seed, .lockstep = true};
  int preparations = 0;
  node.record["trials"] = json::array();
  const auto note = [&](const v1::JobProgress& progress) {
    if (progress.phase() == v1::PHASE_PREPARE) ++preparations;
    if (!progress.has_trial()) return;
    json trial = Describe(progress.trial(), times);
    trial["at"] = absl::ToDoubleSeconds(FromProto(progress.elapsed()));
    trial["preparation"] = preparations;
    node.record["trials"].push_back(trial);
  };
  const v1::TuneResult result =
      (node.fleet ? node.fleet->Join(study)->RunJob(options, device, {}, note)
                  : RunJob(study, options, device, node.results, {}, note))
          .value();
  // A node that waited for a seat in vain prepares only for the winner.
  const bool searched = result.job().stop_reason() != v1::STOP_REASON_FLEET;
  for (json& trial : node.record["trials"]) trial["search"] = searched && trial["preparation"] == 1;
  node.record["winner"] = Describe(result.best(), times);
  node.record["end"] = absl::ToDoubleSeconds(device.Now() - absl::UnixEpoch());
  clock.Leave();
}

// What a query for the study sets off on a new node.
json JoinLate(const std::string& url, const Study& study, const Times& times) {
  Node node;
  node.Join(url);
  CommonClock clock(1, [] {});
  PacedDevice device(study, times, 1, 0, clock);
  node.fleet->Join(study)->CheckAnswer({}, device, {1, v1::JOB_ORIGIN_MISS}).IgnoreError();
  const v1::Best best = FindBest(node.results, study).value();
  return {{"trials", device.launch_counts().size()},
          {"tuned", best.provenance() == v1::PROVENANCE_TUNED},
          {"winner", Describe(best, times)},
          {"received", node.fleet->Status().received_count()}};
}

int Main(const std::vector<std::string>& arguments) {
  if (arguments.size() != 6) {
    std::cerr
        << "usage: fleet_replay MANIFEST SPACE.csv URL NODES BUILDERS SEED <BUILD_MILLIS.json\n";
    return 2;
  }
  Files files(Bundle{.files = {{"workload.toml", ReadFile(arguments[0])}, {"kernel.cl", "\n"}}});
  v1::Device device;
  device.set_global_memory_bytes(int64_t{1} << 30);
  device.set_max_allocation_bytes(int64_t{1} << 30);
  device.set_max_work_group_size(1);
  const std::shared_ptr<const Study> study =
      Study::Create(ReadManifest(files).value(), {}, device).value();
  const RecordedSpace recorded = ParseRecordedSpace(arguments[1], ReadFile(arguments[1])).value();
  Times times;
  const json build_millis = json::parse(std::cin);
  for (size_t index = 0; const RecordedSpace::Entry& result : recorded.results[0]) {
    times[recorded.spaces[0].ToParams(recorded.spaces[0].At(index++))] = {
        result.seconds, absl::Milliseconds(build_millis.at(result.row).get<double>())};
  }
  if (study->spaces()[0].size() != static_cast<double>(times.size())) {
    std::cerr << "the manifest has " << study->spaces()[0].size() << " candidates, and the file "
              << times.size() << "\n";
    return 2;
  }

  std::deque<Node> nodes(std::stoi(arguments[3]));
  const bool is_fleet = nodes.size() > 1;
  for (Node& node : nodes) {
    if (is_fleet) node.Join(arguments[2]);
  }
  const auto settle = [&] { std::ranges::for_each(nodes, &Node::AwaitDelivery); };
  CommonClock clock(static_cast<int>(nodes.size()), settle);
  std::vector<std::jthread> threads;
  for (Node& node : nodes) {
    const uint64_t seed = std::stoull(arguments[5]) * 10'000 + threads.size();
    threads.emplace_back(
        [&, seed] { Tune(node, *study, times, std::stoi(arguments[4]), seed, clock); });
  }
  threads.clear();
  settle();
  json output = {{"optimum", recorded.best_seconds}};
  for (const Node& node : nodes) output["nodes"].push_back(node.record);
  if (is_fleet) output["late"] = JoinLate(arguments[2], *study, times);
  std::cout << output << "\n";
  return 0;
}

}  // namespace
}  // namespace hone

int main(int argc, char** argv) { return hone::Main({argv + 1, argv + argc}); }
