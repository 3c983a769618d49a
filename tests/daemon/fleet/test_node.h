// Fleet nodes for tests. They have real jobs, stores and brokers, and replayed timings.

#ifndef HONE_TESTS_DAEMON_FLEET_TEST_NODE_H_
#define HONE_TESTS_DAEMON_FLEET_TEST_NODE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "daemon/fleet/fleet.h"
#include "daemon/fleet/result_publisher.h"
#include "daemon/fleet/topic_reader.h"
#include "tests/daemon/fleet/nats_server.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {

// Waits for something that another process or thread does in its own time.
inline void Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(2);
  while (!condition()) {
    if (absl::Now() > deadline) throw std::runtime_error("it did not happen");
    absl::SleepFor(absl::Milliseconds(5));
  }
}

// The settings allow enough time for a loaded machine.
inline FleetSettings SettingsFor(const std::string& urls) {
  return {.urls = urls, .lease = absl::Minutes(1), .timeout = absl::Seconds(30)};
}

struct TestNode : Simulation {
  TestNode(const FleetSettings& settings, int count, uint64_t seed = 1)
      : Simulation(count, seed), fleet(Must(Fleet::Start(settings, *database, store))) {
    options.budget = absl::InfiniteDuration();
  }

  absl::StatusOr<v1::TuneResult> Tune(const ReplayDevice::Recording& recording,
                                      v1::JobOrigin origin = v1::JOB_ORIGIN_REQUEST) {
    device = std::make_unique<ReplayDevice>(recording, build_slots);
    return fleet->Join(*study)->RunJob(options, *device, {1, origin}, {});
  }

  int Winner(const ReplayDevice::Recording& recording) {
    return std::stoi(Must(Tune(recording)).best().params().at("WG"));
  }

  void Check(const ReplayDevice::Recording& recording) {
    device = std::make_unique<ReplayDevice>(recording);
    Must(fleet->Join(*study)->CheckAnswer(options, *device, {1, v1::JOB_ORIGIN_MISS}));
  }

  void AwaitBroker() const {
    Eventually([&] { return fleet->Status().connected(); });
  }
  void AwaitDelivery() {
    Eventually([&] { return Must(FleetStore(*database).CountUnsent()) == 0; });
  }
  // The positions of the candidates that its last job ran.
  std::vector<int> Ran() const {
    std::vector<int> positions;
    for (const auto& [candidate, count] : device->launch_counts()) {
      positions.push_back(static_cast<int>(candidate.choice[0]));
    }
    return positions;
  }

  std::unique_ptr<Fleet> fleet;
};

// A client of the broker that is not a node. It can send anything, and read everything.
struct BrokerClient {
  explicit BrokerClient(const FleetSettings& settings) : link(settings) {
    Eventually([&] { return link.Get() != nullptr; });
  }

  void Send(const Study& study, const std::string& body) {
    Must(link.Get()->Publish(study.key(), fleet::RandomName(), body));
  }

  std::vector<std::string> Read(const fleet::StreamTopic& topic) {
    std::vector<std::string> bodies;
    fleet::TopicReader reader(link, topic, [&](const fleet::Delivery& delivery) {
      bodies.push_back(delivery.body);
      return true;
    });
    Eventually([&] { return reader.CatchUp(absl::InfiniteFuture()); });
    return bodies;
  }
  std::vector<std::string> Read(const Study& study) {
    return Read(fleet::StreamTopic::Results(study.key()));
  }

  // The claim is renewed for as long as `publisher` lives.
  void Claim(const Study& study, uint32_t position) {
    const fleet::wire::Candidate candidate = fleet::ToWire(study, {0, {position}});
    claims.Take(study.key() + ".trial." + fleet::DigestOf(candidate),
                fleet::WriteClaim(link.node(), candidate));
  }

  std::unique_ptr<Database> database = Must(Database::Open(":memory:"));
  FleetStore store{*database};
  fleet::BrokerLink link;
  fleet::Claims claims{link};
  std::optional<fleet::ResultPublisher> publisher{std::in_place, link, claims, store,
                                                  database->changes()};
};

inline fleet::wire::Report ResultReport(const Study& study, uint32_t position, double score) {
  fleet::wire::Report report;
  report.set_version(2);
  *report.mutable_result()->mutable_candidate() = fleet::ToWire(study, {0, {position}});
  report.mutable_result()->set_status(v1::TRIAL_STATUS_OK);
  report.mutable_result()->set_score(score);
  return report;
}

inline fleet::wire::Report WinnerReport(const Study& study, uint32_t position, double score) {
  fleet::wire::Report report;
  report.set_version(2);
  fleet::wire::Winner& winner = *report.mutable_winner();
  *winner.mutable_candidate() = fleet::ToWire(study, {0, {position}});
  winner.set_score(score);
  winner.set_progress(fleet::wire::PROGRESS_COMPLETE);
  winner.set_workload_id(study.workload().id);
  return report;
}

}  // namespace hone

#endif  // HONE_TESTS_DAEMON_FLEET_TEST_NODE_H_
