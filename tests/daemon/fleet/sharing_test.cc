#include <atomic>
#include <deque>
#include <future>
#include <latch>

#include "core/workload/device_identity.h"
#include "daemon/fleet/fleet_session.h"
#include "daemon/tuning/verification.h"
#include "tests/daemon/fleet/test_node.h"

namespace hone {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::Not;

class SharingTest : public ::testing::Test {
 protected:
  SharingTest() { server_.Start(); }

  TestNode& Add(int count) {
    TestNode& node = nodes_.emplace_back(settings_, count, nodes_.size() + 1);
    node.AwaitBroker();
    return node;
  }

  NatsServer server_;
  FleetSettings settings_ = SettingsFor(server_.url());
  std::deque<TestNode> nodes_;
};

// Position 7 is the fastest, 3 crashes and 4 is wrong.
Outcome Mixed(const Launch& launch) {
  if (Position(launch) == 3) return {v1::TRIAL_STATUS_CRASHED, "private detail"};
  if (Position(launch) == 4) return {v1::TRIAL_STATUS_WRONG_RESULT, "private detail"};
  return Took(Position(launch) == 7 ? 1 : 2);
}

TEST_F(SharingTest, AnotherVariantOfTheDeviceSearchesForItself) {
  TestNode& first = Add(12);
  first.Winner(Mixed);
  first.AwaitDelivery();

  TestNode& other = Add(12);
  v1::Device smaller = other.study->device();
  smaller.set_compute_units(smaller.compute_units() + 1);
  const std::shared_ptr<const Study> alike = other.study;
  other.study = Must(Study::Create({alike, &alike->workload()}, {}, smaller));
  EXPECT_NE(Must(other.Tune(Mixed)).job().stop_reason(), v1::STOP_REASON_FLEET);
  EXPECT_THAT(other.Ran(), Contains(3));
}

// Reports a result and its win as version 0.1.0 does: under a key without the device's variant.
void ReportAsTheRelease(const FleetSettings& settings, const Study& study, uint32_t position,
                        double seconds) {
  BrokerClient release(settings);
  for (auto report :
       {ResultReport(study, position, seconds), WinnerReport(study, position, seconds)}) {
    report.set_version(1);
    Must(release.link.Get()->Publish(SharedKey(study.key(), study.device()), fleet::RandomName(),
                                     report.SerializeAsString()));
  }
}

TEST_F(SharingTest, AWinnerThatNamesNoVariantIsStillTaken) {
  TestNode& node = Add(12);
  ReportAsTheRelease(settings_, *node.study, 7, 1e-3);
  EXPECT_EQ(Must(node.Tune(Mixed)).job().stop_reason(), v1::STOP_REASON_FLEET);
  EXPECT_THAT(node.Ran(), ElementsAre(7));
}

TEST_F(SharingTest, TheReleasesEnergiesAreReadAsJoules) {
  TestNode& node = Add(12);
  node.SetObjective(v1::OBJECTIVE_ENERGY);
  ReportAsTheRelease(settings_, *node.study, 1, 0.02);  // 2 J, as the time at 100 W.
  EXPECT_EQ(Must(node.Tune(SecondIsFrugal)).job().stop_reason(), v1::STOP_REASON_FLEET);
  EXPECT_THAT(node.Ran(), ElementsAre(1));
  EXPECT_EQ(node.fleet->Status().refused_winner_count(), 0);
}

TEST_F(SharingTest, EnergiesAreSentAsJoulesInAVersionThatTheReleaseDrops) {
  TestNode& node = Add(2);
  node.SetObjective(v1::OBJECTIVE_ENERGY);
  EXPECT_EQ(node.Winner(SecondIsFrugal), 1);
  node.AwaitDelivery();
  std::vector<double> scores;
  for (const std::string& body : BrokerClient(settings_).Read(*node.study)) {
    const fleet::wire::Report report = fleet::ParseReport(body).value();
    EXPECT_NE(report.version(), 1);
    scores.push_back(report.has_result() ? report.result().score() : report.winner().score());
    EXPECT_EQ(fleet::ScoreOf(report, v1::OBJECTIVE_ENERGY), scores.back());
  }
  EXPECT_THAT(scores, ElementsAre(6, 2, 2));
}

TEST_F(SharingTest, ALateNodeServesTheWinnerAfterOneTrial) {
  TestNode& first = Add(12);
  EXPECT_EQ(first.Winner(Mixed), 7);
  first.AwaitDelivery();

  TestNode& asked = Add(12);
  EXPECT_EQ(asked.Ask().best.provenance(), v1::PROVENANCE_DEFAULT);
  asked.Check([](const Launch&) { return Took(1.25); });
  EXPECT_THAT(asked.Ran(), ElementsAre(7));
  const v1::Best best = asked.Ask().best;
  EXPECT_EQ(best.provenance(), v1::PROVENANCE_TUNED);
  EXPECT_EQ(best.profile().median_time().nanos(), 1'250'000);  // Its own time.
  EXPECT_GE(best.evidence().recheck_count(), kLeastRechecks);
  EXPECT_FALSE(asked.fleet->Join(*asked.study)->HaveNewWinner());

  TestNode& told = Add(12);
  EXPECT_EQ(Must(told.Tune(Mixed)).job().stop_reason(), v1::STOP_REASON_FLEET);
  EXPECT_THAT(told.Ran(), ElementsAre(7));
  EXPECT_EQ(told.fleet->Status().accepted_winner_count(), 1);

  asked.AwaitDelivery();
  told.AwaitDelivery();
  const std::vector<std::string> sent = BrokerClient(settings_).Read(*first.study);
  EXPECT_EQ(sent.size(), 12 + 1);  // The late nodes had nothing to add.
  EXPECT_THAT(sent, Each(AllOf(Not(HasSubstr("private")), Not(HasSubstr("SCALE")))));
}

TEST_F(SharingTest, NodesDivideASearchAndAgreeOnItsWinner) {
  constexpr int kNodes = 4;
  constexpr int kCandidates = 40;
  std::latch all_have_begun(kNodes);
  std::vector<std::future<int>> winners;
  for (int k = 0; k < kNodes; ++k) Add(kCandidates).build_slots = 2;
  for (TestNode& node : nodes_) {
    winners.push_back(std::async(std::launch::async, [&] {
      return node.Winner([&](const Launch& launch) {
        if (launch.of_device == 0) all_have_begun.arrive_and_wait();
        return Position(launch) < 8 ? Mixed(launch) : Took(3 + Position(launch));
      });
    }));
  }
  for (std::future<int>& winner : winners) EXPECT_EQ(winner.get(), 7);
  std::map<int, int> runs;
  for (TestNode& node : nodes_) {
    for (const int position : node.Ran()) ++runs[position];
    Eventually([&] { return node.fleet->Status().held_claim_count() == 0; });
  }
  for (int position = 0; position < kCandidates; ++position) {
    const bool may_be_finalist = position < 8 && position != 3 && position != 4;
    EXPECT_THAT(runs[position],
                AllOf(::testing::Ge(1), ::testing::Le(may_be_finalist ? kNodes : 1)))
        << position;
  }
}

TEST_F(SharingTest, FinalistsAreComparedOnOneDevice) {
  TestNode& quick = Add(4);  // A machine on which everything takes 30% less.
  quick.options.trial_limit = 2;
  EXPECT_EQ(quick.Winner([](const Launch& launch) { return Took(0.7 * (5 - Position(launch))); }),
            1);
  quick.AwaitDelivery();
  TestNode& slow = Add(4);
  EXPECT_EQ(slow.Winner([](const Launch& launch) {
    return Took(Position(launch) == 2 ? 3.5 : 4);  // It only looks slower than position 1's 2.8.
  }),
            2);
  EXPECT_THAT(slow.Ran(), ElementsAre(1, 2, 3));
  slow.AwaitDelivery();

  // Nor do the two winners' reported times decide between them.
  const auto on_quick = [](const Launch& launch) {
    return Took(Position(launch) == 2 ? 2.45 : 2.8);
  };
  for (TestNode* node : {&quick, &Add(4)}) {
    node->Check(on_quick);
    EXPECT_EQ(node->Ask().best.params().at("WG"), "2");
    EXPECT_FALSE(node->fleet->Join(*node->study)->HaveNewWinner());
  }
}

TEST_F(SharingTest, OneNodeThatCannotLaunchTheWinnerBarsItForNoOther) {
  TestNode& first = Add(12);
  EXPECT_EQ(first.Winner(Mixed), 7);
  first.AwaitDelivery();
  TestNode& short_of_memory = Add(12);
  short_of_memory.Check([](const Launch& launch) {
    return Position(launch) == 7 ? Outcome{v1::TRIAL_STATUS_LAUNCH_FAILED} : Mixed(launch);
  });
  short_of_memory.AwaitDelivery();
  TestNode& late = Add(12);
  EXPECT_EQ(late.Winner(Mixed), 7);
  EXPECT_THAT(late.Ran(), ElementsAre(7));
}

TEST_F(SharingTest, ARetryThatPassesUndoesTheFailureOnEveryNode) {
  TestNode& faulty = Add(3);
  EXPECT_EQ(faulty.Winner([](const Launch& launch) {
    return Position(launch) == 2 ? Outcome{v1::TRIAL_STATUS_CRASHED} : Fastest(2)(launch);
  }),
            0);
  faulty.AwaitDelivery();
  TestNode& misled = Add(3);
  EXPECT_EQ(misled.Winner(Fastest(2)), 0);
  std::atomic<int> checks_requested = 0;
  const std::jthread watcher =
      misled.fleet->Watch([&](const v1::StudySelector&) { return misled.study; },
                          [&](const Study&) { ++checks_requested; });

  faulty.options.retry_failed = true;
  EXPECT_EQ(faulty.Winner(Fastest(2)), 2);
  faulty.AwaitDelivery();
  // This is as if the broker had lost its storage. The failure that the node only heard of must not
  // be sent on, since that would undo the retry.
  Must(FleetStore(*misled.database).SetStream("another"));
  misled.store.changes().Note(Changes::TopicOf(misled.study->key()));
  misled.AwaitDelivery();
  Eventually([&] { return checks_requested > 0; });
  misled.Check(Fastest(2));
  EXPECT_EQ(misled.Ask().best.params().at("WG"), "2");
}

TEST_F(SharingTest, WhatCrashedElsewhereIsNeitherRunNorServedUnlessRetried) {
  const auto default_crashes = [](const Launch& launch) {
    return Position(launch) == 0 ? Outcome{v1::TRIAL_STATUS_CRASHED} : Took(1 + Position(launch));
  };
  TestNode& first = Add(3);
  first.options.trial_limit = 1;
  EXPECT_FALSE(first.Tune(default_crashes).ok());
  first.AwaitDelivery();

  TestNode& second = Add(3);
  second.Check(default_crashes);
  EXPECT_THAT(second.Ran(), ElementsAre(1));
  EXPECT_EQ(second.Winner(default_crashes), 1);
  EXPECT_THAT(second.Ran(), Not(Contains(0)));
  EXPECT_THAT(second.Trials()[0].trial.detail(), HasSubstr("another node"));
  second.options.retry_failed = true;
  EXPECT_EQ(second.Winner(Fastest(0)), 0);
}

TEST_F(SharingTest, ClaimsLastWhileRenewedAndExpireWhenNot) {
  settings_.lease = absl::Seconds(1);
  TestNode& node = Add(4);
  BrokerClient holder(settings_);
  holder.Claim(*node.study, 2);
  // Its fourth renewal comes after the first lease would have ended.
  const fleet::StreamTopic claims = fleet::StreamTopic::Claims(node.study->key() + ".>");
  Eventually([&] { return Must(holder.link.Get()->Last(claims)) >= 5; });
  holder.publisher.reset();
  BrokerClient observer(settings_);
  Eventually([&] { return Must(observer.link.Get()->Last(claims)) == 0; });

  BrokerClient idler(settings_);  // It stays alive, and never brings a result.
  for (uint32_t position = 0; position < 4; ++position) idler.Claim(*node.study, position);
  EXPECT_EQ(node.Winner(Fastest(2)), 2);
  EXPECT_THAT(node.Ran(), ElementsAre(0, 1, 2, 3));
}

TEST_F(SharingTest, ANodeWithoutASearchSlotWaitsForTheWinner) {
  TestNode& node = Add(12);
  BrokerClient others(settings_);
  for (int slot = 0; slot < fleet::kMostSearchers; ++slot) {
    others.claims.Take(absl::StrCat(node.study->key(), ".seat.", slot),
                       fleet::WriteClaim(others.link.node(), {}));
  }
  auto winner = std::async(std::launch::async, [&] { return node.Winner(Mixed); });
  Eventually([&] { return node.fleet->Status().received_count() >= fleet::kMostSearchers; });
  others.Send(*node.study, WinnerReport(*node.study, 7, 1e-3).SerializeAsString());
  EXPECT_EQ(winner.get(), 7);
  EXPECT_THAT(node.Ran(), ElementsAre(7));
}

TEST_F(SharingTest, ABetterWinnerReachesANodeThatHasTunedAlready) {
  TestNode& early = Add(12);
  early.options.trial_limit = 2;
  Must(early.Tune(Mixed, v1::JOB_ORIGIN_MISS));
  early.AwaitDelivery();
  std::atomic<int> checks_requested = 0;
  const std::jthread watcher = early.fleet->Watch(
      [&](const v1::StudySelector& selector) {
        EXPECT_EQ(selector.workload(), early.study->workload().id);
        return early.study;
      },
      [&](const Study&) { ++checks_requested; });

  TestNode& later = Add(12);
  EXPECT_TRUE(later.fleet->Join(*later.study)->AreSearching());
  EXPECT_EQ(later.Winner(Mixed), 7);
  EXPECT_THAT(later.Ran(), Not(Contains(1)));
  Eventually([&] { return checks_requested > 0; });
  early.Check(Mixed);
  EXPECT_EQ(early.Ask().best.params().at("WG"), "7");
  EXPECT_EQ(early.Ask().best.evidence().speedup_over_incumbent().verdict(), v1::VERDICT_FASTER);
}

TEST_F(SharingTest, AnotherModelsResultsGuideTheSearch) {
  constexpr int kCandidates = 150;
  const auto needle = [](const Launch& launch) { return Took(Position(launch) == 101 ? 1 : 2); };
  TestNode& other = Add(kCandidates);
  v1::Device model = TestDevice();
  model.set_name("Other GPU");
  other.study = Must(MakeStudy(Edited({{"[64, 32]", "'range(150)'"}}), {}, model));
  EXPECT_EQ(other.Winner(needle), 101);
  other.AwaitDelivery();

  TestNode& node = Add(kCandidates);
  EXPECT_FALSE(node.fleet->Join(*node.study)->HaveNewWinner());
  node.options.search = SearchMethod::kModel;
  node.options.trial_limit = 6;
  EXPECT_EQ(node.Winner(needle), 101);
}

TEST_F(SharingTest, LiesAndGarbageCostOnlyTime) {
  TestNode& node = Add(12);
  const Study& study = *node.study;
  BrokerClient liar(settings_);
  for (int copy = 0; copy < 2; ++copy) {
    liar.Send(study, "\xff\xff not a report");
    liar.Send(study, ResultReport(study, 7, std::nan("")).SerializeAsString());
    for (const uint32_t position : {4, 9}) {  // One is wrong, and one is slow.
      liar.Send(study, ResultReport(study, position, 1e-6).SerializeAsString());
      liar.Send(study, WinnerReport(study, position, 1e-6).SerializeAsString());
    }
  }
  Must(liar.link.Get()->PutWinner(fleet::WinnerKey("scale", study.key()), "garbage"));
  node.Check(Mixed);
  EXPECT_EQ(node.Ask().best.provenance(), v1::PROVENANCE_DEFAULT);
  EXPECT_EQ(node.fleet->Status().refused_winner_count(), 2);
  EXPECT_EQ(node.fleet->Status().rejected_count(), 4);
  node.options.search = SearchMethod::kModel;
  EXPECT_EQ(node.Winner(Mixed), 7);
}

}  // namespace
}  // namespace hone
