// Tests which output is trusted in a study without a reference, on replayed outcomes.

#include "core/workload/named_reference.h"
#include "tests/daemon/tuning/simulation.h"

namespace hone {
namespace {

constexpr int kUnwritten = -1;
constexpr int kCrashes = -2;

const Edits kNoReference = {{R"([reference]
source = "reference.cl"
[[reference.launches]]
kernel = "plain"
global = ["n"]
args = ["x", "y"]
)",
                             ""}};

// Each candidate gives the output whose number `outputs` holds for it. The later candidates are
// faster.
struct VotingSimulation : Simulation {
  explicit VotingSimulation(std::vector<int> given) : Simulation(1), outputs(std::move(given)) {
    Edit(static_cast<int>(outputs.size()), kNoReference);
    references = [this](const std::optional<Candidate>& source) {
      const int output = outputs[source.value().choice[0]];
      if (output == kUnwritten) return Outcome{v1::TRIAL_STATUS_WRONG_RESULT, "does not repeat"};
      return output == kCrashes ? Outcome{v1::TRIAL_STATUS_CRASHED} : Outcome();
    };
  }

  Outcome operator()(const Launch& launch) const {
    const auto output_of = [&](const Candidate& candidate) {
      return launch.seed < first_seed_to_differ ? 0 : outputs[candidate.choice[0]];
    };
    const int output = output_of(launch.candidate);
    if (output == kCrashes) return {v1::TRIAL_STATUS_CRASHED};
    if (!launch.is_check || output == output_of(launch.source.value_or(Candidate{0, {named}}))) {
      return Took(50 - 5 * Position(launch));
    }
    const int64_t value = output == kUnwritten ? 100 + launch.of_device : output;
    return {.status = v1::TRIAL_STATUS_WRONG_RESULT,
            .detail = absl::StrCat("y[7] is ", value),
            .fingerprint = {static_cast<double>(value)}};
  }

  absl::StatusOr<v1::TuneResult> Run() { return Tune(std::cref(*this)); }
  std::string WinnerWg() { return Must(Run()).best().params().at("WG"); }

  std::vector<int> outputs;
  uint64_t first_seed_to_differ = 0;
  uint32_t named = 0;
};

TEST(Votes, TheFirstOutputIsTrustedAgainstLoneDifferencesIfAnotherAgrees) {
  EXPECT_EQ(VotingSimulation({0}).WinnerWg(), "0");
  EXPECT_EQ(VotingSimulation({0, 0, 1, 2}).WinnerWg(), "1");
}

TEST(Votes, ThereIsNoWinnerIfTwoAgreeAgainstItOrItStandsAlone) {
  for (const std::vector<int>& outputs : {std::vector{0, 1}, {0, 0, 0, 1, 1}, {0, 1, 2}}) {
    VotingSimulation run(outputs);
    EXPECT_THAT(ErrorOf(run.Run()), HasSubstr("its candidates disagree"));
    EXPECT_FALSE(run.Ask().failure.ok() || run.Ask().stand_in);
  }
}

TEST(Votes, TheRefusalShowsWhatSetsTheGroupsApart) {
  EXPECT_THAT(ErrorOf(VotingSimulation({0, 1, 1}).Run()),
              HasSubstr("2 candidates, where WG is 1 or 2: y[7] is 1\n"
                        "    if that is right: --reference fast,WG=1"));
}

TEST(Votes, OneThatLeavesOutputsUnwrittenHasNone) {
  EXPECT_EQ(VotingSimulation({0, kUnwritten, kUnwritten}).WinnerWg(), "0");
  EXPECT_EQ(VotingSimulation({kUnwritten, 1, 1}).WinnerWg(), "2");
}

TEST(Votes, TheFirstCandidateThatRunsGivesTheOutput) {
  VotingSimulation run({kCrashes, kCrashes, 1, 1});
  EXPECT_EQ(run.WinnerWg(), "3");
  EXPECT_EQ(run.Trials().size(), 4);
  EXPECT_THAT(ErrorOf(VotingSimulation({kCrashes, kCrashes}).Run()), HasSubstr("2 CRASHED"));
}

TEST(Votes, OfLaterJobsWithdrawAnEarlierWinner) {
  VotingSimulation run({0, 0, 1, 1});
  run.options.trial_limit = 3;
  EXPECT_EQ(run.WinnerWg(), "1");
  run.options.seed = 99;
  EXPECT_FALSE(run.Run().ok());
  EXPECT_FALSE(run.Ask().failure.ok());
}

TEST(Votes, CountWhenTheDifferenceShowsOnlyOnLaterInputs) {
  VotingSimulation run({0, 1, 1});
  run.first_seed_to_differ = 3;
  const auto source_is_fastest = [&](const Launch& launch) {
    const Outcome outcome = run(launch);
    return outcome.ok() ? Took(20 + 20 * Position(launch)) : outcome;
  };
  EXPECT_THAT(ErrorOf(run.Tune(source_is_fastest)), HasSubstr("2 candidates, where WG is 1 or 2"));
}

TEST(Votes, AreCastLateByAnEarlierReleasesWrongResults) {
  VotingSimulation run({0, 1, 1});
  run.options.trial_limit = 1;
  EXPECT_EQ(run.WinnerWg(), "0");
  run.options.trial_limit = 2;
  EXPECT_FALSE(run.Run().ok());
  run.StripToRelease();
  EXPECT_EQ(run.Ask().best.provenance(), v1::PROVENANCE_TUNED);
  EXPECT_FALSE(run.Check(std::cref(run)).ok());
  EXPECT_THAT(run.Ask().failure.message(), HasSubstr("its candidates disagree"));
}

TEST(Votes, ADefaultThatHasFailedHereDoesNotStandIn) {
  VotingSimulation run({kCrashes, 1});
  EXPECT_TRUE(run.Ask().stand_in.has_value());
  run.options.trial_limit = 0;
  run.races = [](const Candidate&) -> absl::StatusOr<RaceOutcome> {
    return absl::CancelledError();
  };
  EXPECT_FALSE(run.Check(std::cref(run)).ok());
  EXPECT_FALSE(run.Ask().best.checked() || run.Ask().stand_in);
}

TEST(Votes, AreNotCountedOnceACandidateIsNamed) {
  for (const auto& [text, named, winner] :
       {std::tuple("default", 0U, "0"), {"WG=1", 1U, "2"}, {"fast, WG = 2", 2U, "2"}}) {
    VotingSimulation run({0, 1, 1});
    Edits edits = kNoReference;
    edits.emplace_back("[64, 32]", "'range(3)'");
    Bundle bundle = Edited(edits);
    bundle.files[kNamedReferenceFile] = text;
    run.study = Must(MakeStudy(bundle));
    run.references = nullptr;
    run.named = named;
    EXPECT_EQ(run.study->reference_candidate().value().choice[0], named);
    EXPECT_EQ(run.WinnerWg(), winner);
    EXPECT_EQ(run.Ask().best.reference(), v1::REFERENCE_KIND_NAMED_CANDIDATE);
  }
}

}  // namespace
}  // namespace hone
