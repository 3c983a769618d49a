#include <array>
#include <set>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "daemon/store/query.h"
#include "tests/daemon/fleet/test_node.h"

namespace hone {
namespace {

void ExpectEachOnce(const std::vector<std::string>& bodies, size_t count) {
  EXPECT_EQ(bodies.size(), count);
  EXPECT_EQ(std::set(bodies.begin(), bodies.end()).size(), count);
}

TEST(OutageTest, ResultsWaitForTheBrokerAndAreDeliveredOnce) {
  NatsServer server;
  const FleetSettings settings = SettingsFor(server.url());
  TestNode node(settings, 100);
  EXPECT_EQ(node.Winner(Fastest(5)), 5);
  Eventually([&] { return node.fleet->Status().pending_count() == 101; });
  EXPECT_THAT(node.fleet->Status().error(), HasSubstr("cannot connect"));

  server.Start();
  node.AwaitDelivery();
  server.Kill();
  node.Edit(110);
  node.options.trial_limit = 10;
  EXPECT_EQ(node.Winner(Fastest(5)), 5);  // Alone, it tries only what it has not tried itself.
  node.fleet.reset();
  // As if the daemon had died between the broker's acknowledgements and its own note of them.
  Must(node.database->Write(
      [&](SqlConnection& db) { Query(db, "UPDATE trials SET fleet_status = NULL").exec(); }));
  server.Start();
  node.fleet = Must(Fleet::Start(settings, *node.database, node.store));
  node.AwaitDelivery();
  ExpectEachOnce(BrokerClient(settings).Read(*node.study), 112);

  server.Kill();
  server.LoseDisk();
  server.Start();
  BrokerClient reader(settings);
  Eventually([&] { return reader.Read(*node.study).size() >= 112; });
  ExpectEachOnce(reader.Read(*node.study), 112);
  EXPECT_GE(node.fleet->Status().outage_count(), 1);
}

TEST(OutageTest, ASearchGoesOnWhenTheBrokerFallsSilent) {
  NatsServer server;
  server.Start();
  FleetSettings settings = SettingsFor(server.url());
  settings.timeout = absl::Seconds(1);
  TestNode node(settings, 30);
  node.AwaitBroker();
  EXPECT_EQ(node.Winner([&](const Launch& launch) {
    if (launch.of_device == 10) server.Freeze();
    return Fastest(25)(launch);
  }),
            25);
  EXPECT_FALSE(node.fleet->Status().connected());
  server.Thaw();
  node.AwaitDelivery();
  ExpectEachOnce(BrokerClient(SettingsFor(server.url())).Read(*node.study), 31);
}

absl::StatusOr<std::string> LeaderOfResults(const FleetSettings& settings) {
  HONE_ASSIGN_OR_RETURN(const auto connection, fleet::NatsConnection::Open(settings));
  fleet::NatsHandle<jsCtx, jsCtx_Destroy> jetstream;
  fleet::NatsHandle<jsStreamInfo, jsStreamInfo_Destroy> info;
  natsConnection_JetStream(jetstream.out(), connection->get(), nullptr);
  HONE_RETURN_IF_ERROR(fleet::ToStatus(
      "info", js_GetStreamInfo(info.out(), jetstream.get(), "HONE_RESULTS", nullptr, nullptr)));
  const char* const leader = info.get()->Cluster->Leader;
  if (leader == nullptr) return absl::UnavailableError("no leader");
  return leader;
}

TEST(OutageTest, NothingIsLostWithOneServerOfThree) {
  std::array<NatsServer, 3> servers;
  const auto join = [&](std::string (NatsServer::*part)() const) {
    return absl::StrJoin(servers, ",", [&](std::string* out, const NatsServer& server) {
      out->append((server.*part)());
    });
  };
  for (NatsServer& server : servers) server.Start(join(&NatsServer::route));
  FleetSettings settings = SettingsFor(join(&NatsServer::url));
  settings.replicas = 3;
  settings.timeout = absl::Seconds(2);  // A request during an election gets no answer.
  TestNode node(settings, 30);
  node.AwaitBroker();
  EXPECT_EQ(node.Winner([&](const Launch& launch) {
    if (launch.of_device == 30) {
      node.AwaitDelivery();
      absl::StatusOr<std::string> leader;
      Eventually([&] { return (leader = LeaderOfResults(settings)).ok(); });
      std::ranges::find(servers, *leader, &NatsServer::name)->Kill();
    }
    return Fastest(25)(launch);
  }),
            25);
  node.AwaitDelivery();
  ExpectEachOnce(BrokerClient(settings).Read(*node.study), 31);

  TestNode late(settings, 30);
  Eventually([&] {
    if (late.fleet->Join(*late.study)->HaveNewWinner()) late.Check(Fastest(25));
    return late.Ask().best.provenance() == v1::PROVENANCE_TUNED;
  });
  EXPECT_EQ(late.Ask().best.params().at("WG"), "25");
}

}  // namespace
}  // namespace hone
