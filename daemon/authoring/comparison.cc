#include "daemon/authoring/comparison.h"

#include <array>

#include "core/base/status.h"
#include "core/stats/compare.h"
#include "core/stats/summary.h"
#include "core/workload/describe.h"
#include "core/workload/named_reference.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/confirm.h"
#include "daemon/tuning/job.h"
#include "daemon/tuning/screen.h"
#include "daemon/tuning/verification.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kLeastComparedRounds = 16;
constexpr int kMostComparedRounds = 400;
constexpr absl::Duration kComparingTime = absl::Seconds(3);
// Versions with different data take turns on the device, with this many samples in a turn.
constexpr int kSamplesInATurn = 3;

// The search starts from `other`, the other version's best, so that its luck alone makes no
// slowdown.
absl::StatusOr<Trial*> SearchWithoutPromoting(TrialRecorder& recorder, const v1::Trial* other) {
  Trial* preferred = nullptr;
  if (other != nullptr) {
    if (const absl::StatusOr<Candidate> candidate =
            FindByName(recorder.study(), other->strategy(), other->params());
        candidate.ok()) {
      HONE_RETURN_IF_ERROR(recorder.LoadInputs());
      HONE_ASSIGN_OR_RETURN(preferred, FindOrTry(recorder, *candidate));
    }
  }
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Searcher> searcher, MakeJobSearcher(recorder));
  const absl::Status searched = Screen(recorder, std::move(searcher)).status();
  recorder.device().AbandonBuilds();
  HONE_RETURN_IF_ERROR(searched);
  HONE_ASSIGN_OR_RETURN(const v1::Promotion best,
                        Confirm(recorder, nullptr, preferred, /*may_take_unspent=*/false));
  return &*std::ranges::find(recorder.trials(), best.trial_id(),
                             [](const Trial& it) { return it.stored.trial.id(); });
}

absl::StatusOr<std::optional<Candidate>> KnownBest(const ComparedSide& side, ResultStore& store) {
  if (side.given) return side.given;
  HONE_ASSIGN_OR_RETURN(std::optional<Winner> winner, FindPinned(store, *side.study));
  if (!winner) {
    HONE_ASSIGN_OR_RETURN(winner, FindWinner(store, *side.study));
  }
  return winner && winner->is_for_this_version ? std::optional(winner->candidate) : std::nullopt;
}

// Fills in `version`, and gives its candidate.
absl::StatusOr<Candidate> FindBestOf(const ComparedSide& side, JobDevice& device,
                                     const Workbench& bench, const v1::Trial* other,
                                     v1::ComparedVersion& version) {
  const char* const which = other == nullptr ? "old" : "new";
  JobOptions options = bench.options;
  options.names_workload_by_id = true;  // Both versions may have one name.
  TrialRecorder recorder(*side.study, device, bench.store, bench.job, options, {});
  const auto find = [&]() -> absl::StatusOr<Trial*> {
    HONE_RETURN_IF_ERROR(recorder.Load());
    HONE_ASSIGN_OR_RETURN(const std::optional<Candidate> known, KnownBest(side, bench.store));
    HONE_RETURN_IF_ERROR(bench.announce(absl::StrCat(known ? "checking" : "searching for",
                                                     " the best of the ", which, " version")));
    if (!known) return SearchWithoutPromoting(recorder, other);
    HONE_RETURN_IF_ERROR(recorder.LoadInputs());
    HONE_ASSIGN_OR_RETURN(Trial* const trial, FindOrTry(recorder, *known));
    if (!trial->failed() && !trial->stored.trial.has_verification())
      HONE_RETURN_IF_ERROR(Verify(recorder, *trial));
    HONE_RETURN_IF_ERROR(recorder.RequireStillPassing(*trial));
    return trial;
  };
  const absl::StatusOr<Trial*> best = find();
  recorder.Save().IgnoreError();
  HONE_RETURN_IF_ERROR(At(absl::StrCat("the ", which, " version"), best.status()));
  *version.mutable_study() = Describe(*side.study);
  *version.mutable_trial() = (*best)->stored.trial;
  version.mutable_trial()->clear_samples();
  return (*best)->candidate;
}

// A study with the strategies of both, so that they are timed on the same buffers.
absl::StatusOr<std::shared_ptr<const Study>> WithStrategy(const Study& study,
                                                          const Strategy& strategy) {
  const auto both = std::make_shared<Workload>(study.workload());
  both->strategies.push_back(strategy);
  return Study::Create(both, study.sizes(), study.device(), study.cache_mode(), study.objective(),
                       Listing::kFirstOnly, {study.dataset() ? study.dataset()->name : ""});
}

struct Contestant {
  TrialRecorder* recorder;
  Candidate candidate;
  std::vector<double> scores;
};

absl::Status TakeTurn(Contestant& contestant, int sample_count) {
  TrialRecorder& recorder = *contestant.recorder;
  std::vector<double> scores;
  for (int k = 0; k < sample_count; ++k) {
    HONE_ASSIGN_OR_RETURN(const Outcome sample,
                          recorder.device().Time(contestant.candidate, recorder.options().timeout));
    if (!sample.ok())
      return FailedPrecondition("a run failed while it was timed (", StatusText(sample.status),
                                "): ", sample.detail);
    scores.push_back(recorder.Score(sample));
  }
  contestant.scores.push_back(stats::Median(scores));
  return absl::OkStatus();
}

// The number of rounds depends only on the clock, and a coin decides who goes first in each.
absl::Status RunComparedRounds(std::array<Contestant, 2>& contestants, const Workbench& bench) {
  const bool share_inputs = contestants[0].recorder == contestants[1].recorder;
  const TrialRecorder* loaded = nullptr;
  Rng rng(bench.options.seed);
  const absl::Time enough = bench.device.Now() + kComparingTime;
  for (int round = 0;
       round < kLeastComparedRounds || (round < kMostComparedRounds && bench.device.Now() < enough);
       ++round) {
    const uint64_t first = rng() % 2;
    for (Contestant* contestant : {&contestants[first], &contestants[1 - first]}) {
      // Loading at every turn disturbs both sides alike.
      if (std::exchange(loaded, contestant->recorder) == nullptr || !share_inputs) {
        if (!share_inputs) contestant->recorder->device().ForgetInputs();
        HONE_RETURN_IF_ERROR(contestant->recorder->LoadInputs());
      }
      HONE_RETURN_IF_ERROR(TakeTurn(*contestant, share_inputs ? 1 : kSamplesInATurn));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status JudgeRounds(absl::Span<const double> old_scores, absl::Span<const double> new_scores,
                         v1::CompareResult& result) {
  const stats::Comparison slowdown = stats::Compare(new_scores, old_scores, stats::kFalseClaimRate);
  if (!slowdown.interval) return FailedPrecondition("the device's clock gave too few usable times");
  result.set_ratio(slowdown.speedup);
  result.set_lower(slowdown.interval->first);
  result.set_upper(slowdown.interval->second);
  result.set_round_count(static_cast<int32_t>(old_scores.size()));
  result.mutable_old_version()->set_median_score(
      stats::Median({old_scores.begin(), old_scores.end()}));
  result.mutable_new_version()->set_median_score(
      stats::Median({new_scores.begin(), new_scores.end()}));
  result.set_passed(result.lower() <= std::max(1 + result.max_slowdown(), stats::kLeastSpeedup));
  return absl::OkStatus();
}

absl::StatusOr<v1::CompareResult> CompareVersions(const ComparedSide& old_side,
                                                  const ComparedSide& new_side, double max_slowdown,
                                                  const Workbench& bench) {
  v1::CompareResult result;
  result.set_max_slowdown(max_slowdown);
  const Study& old_study = *old_side.study;
  const Study& new_study = *new_side.study;
  HONE_ASSIGN_OR_RETURN(const Candidate old_best,
                        FindBestOf(old_side, *bench.device.AtSizes(old_study), bench, nullptr,
                                   *result.mutable_old_version()));
  ComparedSide judged = new_side;
  if (!judged.given && new_study.workload().id == old_study.workload().id) judged.given = old_best;
  HONE_ASSIGN_OR_RETURN(Candidate new_best,
                        FindBestOf(judged, *bench.device.AtSizes(new_study), bench,
                                   &result.old_version().trial(), *result.mutable_new_version()));

  std::array studies = {old_side.study, new_side.study};
  if (old_study.key() == new_study.key()) {
    HONE_ASSIGN_OR_RETURN(studies[0], WithStrategy(old_study, new_study.StrategyOf(new_best)));
    new_best.strategy = static_cast<int>(old_study.spaces().size());
  }
  const std::array devices = {bench.device.AtSizes(*studies[0]), bench.device.AtSizes(*studies[1])};
  TrialRecorder first(*studies[0], *devices[0], bench.store, bench.job, bench.options, {});
  TrialRecorder second(*studies[1], *devices[1], bench.store, bench.job, bench.options, {});
  HONE_RETURN_IF_ERROR(first.Load());
  HONE_RETURN_IF_ERROR(second.Load());
  std::array contestants = {
      Contestant{&first, old_best},
      Contestant{old_study.key() == new_study.key() ? &first : &second, new_best}};
  HONE_RETURN_IF_ERROR(bench.announce("timing the two in turns"));
  HONE_RETURN_IF_ERROR(RunComparedRounds(contestants, bench));
  HONE_RETURN_IF_ERROR(JudgeRounds(contestants[0].scores, contestants[1].scores, result));
  return result;
}

}  // namespace hone
