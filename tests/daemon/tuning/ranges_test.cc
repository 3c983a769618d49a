#include <gmock/gmock.h>

#include "daemon/range/range_job.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

struct Clients : RangeClients {
  void Add(int64_t low, int64_t high) {
    for (int64_t n = low; n <= high; n += 100) rows.push_back({{n}, 1});
  }

  std::vector<WeightedSizes> Sizes() override { return rows; }
  Check TakeCheck(bool /*is_training*/) override {
    if (!are_served || !std::exchange(gives_way_once_served, false)) return {};
    return [](JobDevice&) { return absl::AbortedError("other work goes first"); };
  }
  void NoteServed() override { are_served = true; }

  std::vector<WeightedSizes> rows;
  bool are_served = false;
  bool gives_way_once_served = false;
};

// WG=0 is the slow default. WG=1 is the fastest below n=300, and WG=2 from there on.
class RangeJob : public testing::Test {
 protected:
  static int64_t SizeOf(const Launch& launch) { return launch.study->sizes().at("n"); }

  absl::StatusOr<Outcome> Play(const Launch& launch) const {
    if (launch.is_check && is_wrong_ && is_wrong_(Position(launch), SizeOf(launch))) {
      return Outcome{v1::TRIAL_STATUS_WRONG_RESULT, "y[0] is 1, not 2"};
    }
    if (launch.of_device < slow_launch_count_) return Took(5000);
    const int fastest = SizeOf(launch) < 300 ? 1 : 2;
    return Took(Position(launch) == fastest ? 0.1 : Position(launch) == 3 - fastest ? 0.2 : 0.4);
  }

  absl::StatusOr<v1::TuneResult> Tune(int64_t low, int64_t high, int64_t step = 1) {
    RangeTask task;
    v1::Span& span = (*task.range.mutable_spans())["n"];
    span.set_low(low);
    span.set_high(high);
    span.set_step(step);
    ReplayDevice& device = sim_.Open([this](const Launch& launch) { return Play(launch); });
    return RunRangeJob(*sim_.study, task, sim_.options, device, sim_.store);
  }

  absl::StatusOr<v1::TuneResult> TakeTurn(Clients& clients) {
    ReplayDevice& device = sim_.Open([this](const Launch& launch) {
      sample_count_ += launch.is_check ? 0 : 1;
      return Play(launch);
    });
    return RunRangeJob(
        *sim_.study, {.clients = &clients, .is_last_turn = false, .has_served = clients.are_served},
        sim_.options, device, sim_.store);
  }

  void PassAndCountRaceChecks() {
    sim_.races = [this](const Candidate&) {
      ++race_check_count_;
      RaceOutcome outcome;
      outcome.check.set_result(v1::RACE_CHECK_RESULT_PASSED);
      return outcome;
    };
  }

  std::shared_ptr<const Study> At(int64_t n) {
    return Must(sim_.study->AtSizes({{"n", n}}, Listing::kWhole));
  }
  Answer AnswerAt(int64_t n) { return Must(FindAnswer(sim_.store, *At(n))); }

  Answer CheckAt(int64_t n) {
    const std::shared_ptr<const Study> study = At(n);
    ReplayDevice& device = sim_.Open([this](const Launch& launch) { return Play(launch); });
    Must(CheckAnswer(*study, sim_.options, *device.AtSizes(*study), sim_.store));
    return AnswerAt(n);
  }

  Simulation sim_{5};
  int64_t slow_launch_count_ = 0;
  int sample_count_ = 0;
  std::atomic<int> race_check_count_ = 0;
  std::function<bool(int position, int64_t n)> is_wrong_;
};

TEST_F(RangeJob, SelectsEachSpecialistWhereItWinsAndTrustsItOnlyWithinTheEndsAndSteps) {
  EXPECT_EQ(Must(Tune(8, 800, 8)).range().members_size(), 2);
  for (const auto& [n, wg, in_range] :
       std::vector<std::tuple<int, std::string, bool>>{{8, "1", true},
                                                       {104, "1", true},
                                                       {800, "2", true},
                                                       {101, "1", false},
                                                       {808, "2", false}}) {
    const Answer answer = AnswerAt(n);
    EXPECT_EQ(answer.best.provenance(), v1::PROVENANCE_SELECTED);
    EXPECT_EQ(WgOf(answer), wg) << n;
    EXPECT_EQ(answer.best.checked_in_range(), in_range) << n;
    EXPECT_EQ(answer.needs_range, !in_range) << n;
    EXPECT_FALSE(answer.needs_search);
  }
}

TEST_F(RangeJob, ATurnThatGaveWayDuringItsChecksInRangeResumesThereWithTheSameMembersAndSizes) {
  Clients clients;
  clients.gives_way_once_served = true;
  clients.Add(100, 800);
  EXPECT_TRUE(absl::IsAborted(TakeTurn(clients).status()));
  EXPECT_FALSE(AnswerAt(200).best.checked_in_range());

  clients.Add(5000, 5000);
  sim_.options.trial_limit = 0;  // The first turn has used them up.
  sample_count_ = 0;
  EXPECT_EQ(Must(TakeTurn(clients)).range().members_size(), 2);
  EXPECT_EQ(sample_count_, 0);
  EXPECT_TRUE(AnswerAt(200).best.checked_in_range());
  EXPECT_TRUE(CheckAt(5000).needs_range);
}

TEST_F(RangeJob, ClientsNewSizesGetTheCandidatesThatLostAtTheOldOnes) {
  Clients first, later;
  first.Add(1000, 2000);
  EXPECT_EQ(Must(TakeTurn(first)).range().members_size(), 1);
  later.Add(10, 210);
  EXPECT_EQ(Must(TakeTurn(later)).job().new_trial_count(), 0);
  EXPECT_EQ(AnswerAt(110).best.params().at("WG"), "1");
}

TEST_F(RangeJob, ASlowStartDoesNotRuleOutLargerSizes) {
  slow_launch_count_ = 1;
  sim_.options.budget = absl::Seconds(30);
  EXPECT_EQ(Must(Tune(8, 800, 8)).range().members_size(), 2);
  EXPECT_EQ(WgOf(AnswerAt(800)), "2");
}

TEST_F(RangeJob, AMemberIsVerifiedHoweverSmallTheBudget) {
  slow_launch_count_ = 1'000'000;
  sim_.options.budget = absl::Seconds(1);
  EXPECT_GE(Must(Tune(8, 800, 8)).range().members_size(), 1);
}

TEST_F(RangeJob, ATimingIsNoCheckAndAMembersCheckTakesAFewRunsAndNoRaceCheck) {
  PassAndCountRaceChecks();
  Must(Tune(8, 800, 8));
  EXPECT_GE(race_check_count_.exchange(0), 2);
  EXPECT_FALSE(AnswerAt(8).best.checked());
  EXPECT_FALSE(AnswerAt(8).stand_in->has_trial_id());

  const Answer checked = CheckAt(8);
  EXPECT_TRUE(checked.best.checked());
  EXPECT_EQ(checked.best.verification().race_check().result(), v1::RACE_CHECK_RESULT_PASSED);
  EXPECT_EQ(race_check_count_, 0);
  EXPECT_LE(sim_.device->launch_count(), 8);
}

TEST_F(RangeJob, ARaceCheckIsRepeatedAtLargerSizesAndForAnExactWinner) {
  PassAndCountRaceChecks();
  Must(Tune(400, 800, 8));
  for (const auto& [n, added] : {std::pair(600, 0), {2000, 1}, {1500, 0}}) {
    race_check_count_ = 0;
    EXPECT_TRUE(CheckAt(n).best.checked());
    EXPECT_EQ(race_check_count_, added) << n;
  }
  sim_.study = At(1500);
  EXPECT_EQ(sim_.Winner(Fastest(2)), 2);
  EXPECT_EQ(race_check_count_, 1);
}

TEST_F(RangeJob, ChecksInRangeAddAtMostOneRaceCheckForAMember) {
  PassAndCountRaceChecks();
  const v1::TuneResult result = Must(Tune(400, 4000));
  EXPECT_LE(race_check_count_, 2 * result.range().members_size());
  EXPECT_TRUE(AnswerAt(3999).best.checked_in_range());
}

TEST_F(RangeJob, ASoleMemberIsRightAtAllListedSizesIfAnyCandidateIs) {
  is_wrong_ = [](int position, int64_t n) { return (position == 1 || position == 2) && n == 1; };
  RangeTask task;
  task.range.set_keep(1);
  for (const int64_t n : {1, 64, 128, 1000}) {
    v1::ListedSizes& listed = *task.range.add_listed();
    (*listed.mutable_sizes())["n"] = n;
    listed.set_calls(n == 64 ? 1000 : 1);
  }
  ReplayDevice& device = sim_.Open([this](const Launch& launch) { return Play(launch); });
  Must(RunRangeJob(*sim_.study, task, sim_.options, device, sim_.store));
  EXPECT_EQ(AnswerAt(1).best.provenance(), v1::PROVENANCE_SELECTED);
  EXPECT_TRUE(AnswerAt(1).best.checked());
  EXPECT_EQ(Must(Tune(8, 800, 8)).range().members_size(), 1);
}

TEST_F(RangeJob, ACandidateThatFailsTheRaceCheckNeverJoins) {
  sim_.races = [](const Candidate& candidate) {
    return candidate.choice[0] == 2 ? RaceOutcome{v1::TRIAL_STATUS_DATA_RACE, "a race"}
                                    : RaceOutcome();
  };
  Must(Tune(8, 800, 8));
  EXPECT_EQ(WgOf(AnswerAt(800)), "1");
}

TEST_F(RangeJob, AMemberThatIsWrongAtAnAwkwardSizeIsNotTrustedNorServedThere) {
  is_wrong_ = [](int position, int64_t n) { return position == 2 && n == 99999; };
  const v1::RangeSummary summary = Must(Tune(1, 100000)).range();
  EXPECT_THAT(summary.members(),
              testing::Contains(testing::Property(
                  &v1::Member::failure,
                  testing::ContainsRegex("WRONG_RESULT at n=99999.*hone try .* --trial [0-9]"))));
  EXPECT_EQ(WgOf(AnswerAt(5000)), "2");
  EXPECT_FALSE(AnswerAt(5000).best.checked_in_range());
  EXPECT_EQ(WgOf(AnswerAt(99999)), "1");
  EXPECT_TRUE(AnswerAt(99999).best.checked_in_range());
}

TEST_F(RangeJob, OneFailedExactCheckEndsTheTrustForGood) {
  Must(Tune(8, 800, 8));
  is_wrong_ = [](int position, int64_t n) { return position == 2 && n == 801; };
  EXPECT_EQ(WgOf(CheckAt(801)), "1");
  EXPECT_TRUE(AnswerAt(801).best.checked());
  EXPECT_FALSE(AnswerAt(800).best.checked_in_range());
  is_wrong_ = nullptr;
  Must(Tune(8, 1600, 8));
  EXPECT_FALSE(AnswerAt(800).best.checked_in_range());
  EXPECT_TRUE(AnswerAt(16).best.checked_in_range());
}

TEST_F(RangeJob, EachValueOfAMacroThatFollowsTheSizesIsVerified) {
  sim_.Edit(5, {{"[[strategies.launches]]", "EVEN = '[n % 2 == 0]'\n[[strategies.launches]]"}});
  const v1::RangeSummary summary = Must(Tune(1, 100)).range();
  ASSERT_EQ(summary.members_size(), 1);
  EXPECT_EQ(summary.members(0).params_size(), 1);
  EXPECT_EQ(summary.members(0).variants_size(), 2);
  EXPECT_EQ(AnswerAt(33).best.params().at("EVEN"), "0");
  EXPECT_EQ(AnswerAt(34).best.params().at("EVEN"), "1");
}

TEST_F(RangeJob, AnEditKeepsTheMembersButNotTheirTrust) {
  Must(Tune(8, 800, 8));
  sim_.Edit(6);
  EXPECT_EQ(WgOf(AnswerAt(800)), "2");
  EXPECT_FALSE(AnswerAt(800).best.checked_in_range());
  EXPECT_TRUE(AnswerAt(800).needs_range);
  sim_.Edit(5, {{"// fast", "// faster"}});
  EXPECT_EQ(AnswerAt(800).best.provenance(), v1::PROVENANCE_DEFAULT);
}

TEST_F(RangeJob, SaysWhyIfNoCandidatePasses) {
  is_wrong_ = [](int, int64_t) { return true; };
  EXPECT_THAT(std::string(Tune(1, 20).status().message()), testing::HasSubstr("y[0] is 1, not 2"));
}

}  // namespace
}  // namespace hone
