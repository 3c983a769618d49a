#include <cmath>
#include <fstream>
#include <limits>

#include "daemon/fleet/study_reports.h"
#include "tests/daemon/fleet/test_node.h"

namespace hone {
namespace {

using fleet::wire::Report;

TEST(InputTest, RejectsReportsThatAreOutOfBounds) {
  const Simulation simulation(4);
  const Report good = ResultReport(*simulation.study, 1, 1e-3);
  const auto passes = [&](const std::function<void(Report&)>& edit) {
    Report report = good;
    edit(report);
    return fleet::ParseReport(report.SerializeAsString()).has_value();
  };
  // A later release's field.
  EXPECT_TRUE(fleet::ParseReport(good.SerializeAsString() + "\x78\x01"));
  for (const double score :
       {0.0, -1.0, 1e300, std::nan(""), std::numeric_limits<double>::infinity()}) {
    EXPECT_FALSE(passes([&](Report& r) { r.mutable_result()->set_score(score); }));
    EXPECT_FALSE(passes([&](Report& r) { r = WinnerReport(*simulation.study, 1, score); }));
  }
  for (const int status : {0, int{v1::TRIAL_STATUS_CRASHED}, 99}) {
    EXPECT_FALSE(
        passes([&](Report& r) { r.mutable_result()->set_status(v1::TrialStatus(status)); }));
  }
  EXPECT_FALSE(passes([](Report& r) { r.set_version(0); }));
  EXPECT_FALSE(passes([](Report& r) { r.set_version(3); }));
  EXPECT_FALSE(passes([](Report& r) { r.clear_kind(); }));
  EXPECT_FALSE(passes(
      [](Report& r) { r.mutable_result()->mutable_candidate()->add_params()->set_name("WG"); }));
  EXPECT_FALSE(passes([](Report& r) {
    for (int k = 100; k < 165; ++k) {
      r.mutable_result()->mutable_candidate()->add_params()->set_name(absl::StrCat("X", k));
    }
  }));
  EXPECT_FALSE(passes([&](Report& r) {
    r = WinnerReport(*simulation.study, 1, 1);
    for (int k = 0; k <= 256; ++k) r.mutable_winner()->add_sizes();
  }));
  EXPECT_FALSE(passes([](Report& r) {
    r.mutable_result()->mutable_candidate()->set_strategy(
        std::string(fleet::kMostMessageBytes, 'x'));
  }));
}

TEST(InputTest, DamagedReportsYieldOnlyValidCandidatesAndTimes) {
  const Simulation simulation(40);
  const Study& study = *simulation.study;
  fleet::StudyReports reports(study);
  Rng rng(1);
  for (int k = 0; k < 5000; ++k) {
    std::string body =
        (k % 2 ? ResultReport : WinnerReport)(study, rng() % 40, 1e-3).SerializeAsString();
    for (int flips = 0; flips <= k % 3; ++flips)
      body[rng() % body.size()] = static_cast<char>(rng());
    if (const std::optional<Report> report = fleet::ParseReport(body)) reports.Add(*report);
  }
  EXPECT_THAT(reports.results().size(), AllOf(::testing::Gt(20), ::testing::Le(40)));
  for (const fleet::ReportedResult& result : reports.results()) {
    EXPECT_TRUE(study.spaces()[0].Contains(result.candidate.choice));
    EXPECT_TRUE(std::isnormal(result.score.value_or(1)) && result.score.value_or(1) > 0);
  }
}

TEST(InputTest, APoorWinnerThatComesLateDisplacesNone) {
  const Simulation simulation(4);
  const Study& study = *simulation.study;
  fleet::StudyReports reports(study);
  const auto best = [&] {
    return reports.Best([](const fleet::ReportedWinner&) { return true; })
        .best.value()
        .candidate.choice[0];
  };
  reports.Add(WinnerReport(study, 1, 1.0));
  reports.Add(WinnerReport(study, 2, 1.5));
  EXPECT_EQ(best(), 1);
  reports.Add(WinnerReport(study, 3, 1.01));
  EXPECT_EQ(best(), 3);

  Report timed_out = ResultReport(study, 3, 1);
  reports.Add(timed_out);
  timed_out.mutable_result()->clear_score();
  timed_out.mutable_result()->set_status(v1::TRIAL_STATUS_TIMED_OUT);
  timed_out.mutable_result()->set_timeout_seconds(0.1);
  reports.Add(timed_out);
  EXPECT_EQ(best(), 3);
  timed_out.mutable_result()->set_timeout_seconds(10);
  reports.Add(timed_out);
  EXPECT_EQ(best(), 1);
}

TEST(InputTest, AFalseTimeBarsOnlyTheWinnersBeforeIt) {
  const Simulation simulation(4);
  const Study& study = *simulation.study;
  fleet::StudyReports reports(study);
  const auto has_winner = [&] {
    return reports.Best([](const fleet::ReportedWinner&) { return true; }).best.has_value();
  };
  reports.Add(WinnerReport(study, 1, 1.0));
  reports.Add(ResultReport(study, 2, 1e-6));
  EXPECT_FALSE(has_winner());
  reports.Add(WinnerReport(study, 1, 1.01));
  EXPECT_TRUE(has_winner());
}

TEST(InputTest, AFileWithASeedButNoJwtIsRefusedWithoutShowingTheSeed) {
  const std::string path = testing::TempDir() + fleet::RandomName();
  for (const char* text : {"SUSECRET\n", "-----BEGIN USER NKEY SEED-----\nSUSECRET\n",
                           "---BEGIN JWT---\nSUSECRET\n---BEGIN SEED---\nSUSECRET\n"}) {
    std::ofstream(path) << text;
    EXPECT_THAT(
        ErrorOf(fleet::NatsConnection::Validate({.urls = "nats://127.0.0.1", .credentials = path})),
        AllOf(HasSubstr("needs a user's JWT"), ::testing::Not(HasSubstr("SECRET"))));
  }
  std::filesystem::remove(path);
}

TEST(InputTest, BadSettingsAreNamedWithoutTheirSecrets) {
  const auto error = [](const FleetSettings& settings) {
    return ErrorOf(fleet::NatsConnection::Validate(settings));
  };
  for (const char* urls : {"nats://me:sec,ret@host", "http://me:secret@host", "nats://me:secret",
                           "nats://secret@", "nats://secret@host:0", "nats://secret@host,"}) {
    EXPECT_THAT(error({.urls = urls}),
                AllOf(HasSubstr("is not of the form"), ::testing::Not(HasSubstr("sec"))));
  }
  EXPECT_EQ(error({.urls = "nats://me:p@ss@one:4222, tls://[::1]/"}), "no error");
  EXPECT_THAT(error({.urls = "nats://host", .credentials = "/no/such/file"}),
              HasSubstr("--fleet-credentials"));
  EXPECT_THAT(error({.urls = "nats://host", .ca = "/proc/self/status"}), HasSubstr("--fleet-ca"));
  EXPECT_THAT(error({.urls = "nats://host", .cert = "/proc/self/status"}),
              HasSubstr("go together"));
}

}  // namespace
}  // namespace hone
