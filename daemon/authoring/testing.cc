#include "daemon/authoring/testing.h"

#include <future>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/range/awkward_sizes.h"
#include "core/range/bound_member.h"
#include "core/range/selector_training.h"
#include "core/range/size_range.h"
#include "core/range/spread.h"
#include "core/workload/describe.h"
#include "daemon/authoring/shrinking.h"
#include "daemon/tuning/blame.h"
#include "daemon/tuning/check.h"

namespace hone {
namespace {

constexpr size_t kSizesCovered = 6;
constexpr int kMostShrunk = 8;
constexpr int kMostProbes = 400;
constexpr size_t kMostErrors = 3;
constexpr size_t kMostMissingNamed = 8;
// A run that is quicker than this is repeated on every kind of garbage.
constexpr absl::Duration kQuickRun = absl::Milliseconds(1);

// One of the candidates under test.
struct Subject {
  Member member;
  BoundMember bound;
  SizeValues chosen_at;
  v1::TestedCandidate found;
  SizeValues last_passed;
  std::set<Params> built;

  bool has_failed() const { return found.result() == v1::TestedCandidate::RESULT_FAILED; }
};

// A study at some sizes, with its device and its trials.
struct SizedBench {
  SizedBench(std::shared_ptr<const Study> at, const Workbench& bench)
      : study(std::move(at)),
        device(bench.device.AtSizes(*study)),
        recorder(*study, *device, bench.store, bench.job, bench.options, {}) {}

  const std::shared_ptr<const Study> study;
  const std::unique_ptr<JobDevice> device;
  TrialRecorder recorder;
};

std::vector<SizeValues> RowsOf(const SizeRange& range) {
  std::vector<SizeValues> rows;
  rows.reserve(range.rows.size());
  for (const WeightedSizes& row : range.rows) rows.push_back(row.values);
  return rows;
}

class Tester {
 public:
  Tester(const Study& study, const Workbench& bench) : study_(study), bench_(bench) {}

  absl::StatusOr<v1::TestResult> Run(const SizeRange& range) {
    ChooseSubjects(range);
    const auto visits = PlanVisits(range);
    HONE_RETURN_IF_ERROR(bench_.announce(absl::StrCat(
        "checking ", subjects_.size(), " candidate(s) at ", visits.size(), " size(s)")));
    for (const auto& [place, subjects] : visits) {
      HONE_ASSIGN_OR_RETURN(const bool has_run, Visit(place.second, subjects));
      result_.set_size_count(result_.size_count() + (has_run ? 1 : 0));
    }
    if (!range.is_listed && CountSizes(range.spans) > 1)
      HONE_RETURN_IF_ERROR(ShrinkFailures(range.spans));
    HONE_RETURN_IF_ERROR(CheckSomeRaces());
    return Finish();
  }

 private:
  Sizes Named(const SizeValues& sizes) const { return WithValues(study_.sizes(), sizes); }

  absl::StatusOr<std::shared_ptr<const Study>> StudyAt(const SizeValues& sizes,
                                                       Listing listing) const {
    const bool is_own = study_.dataset() != nullptr && Named(sizes) == study_.sizes();
    return study_.AtSizes(Named(sizes), listing, is_own ? study_.dataset()->name : "");
  }

  // Gives the candidates that `spread` has gained from these sizes their subjects.
  void CoverSizes(Spread& spread, const SizeValues& sizes) {
    const size_t earlier_count = spread.members().size();
    if (const auto study = StudyAt(sizes, Listing::kWhole); study.ok()) spread.Cover(**study);
    for (const Member& member : absl::MakeSpan(spread.members()).subspan(earlier_count)) {
      const auto bound = BoundMember::Create(study_.workload(), study_.device(), member);
      if (bound) subjects_.push_back({member, *bound, sizes});
    }
  }

  // Constraints may rule values out at some sizes, so the largest and some typical ones are
  // covered. So is each of the sizes to test that has values of its own, or no candidate yet.
  void ChooseSubjects(const SizeRange& range) {
    Spread spread(bench_.options.seed);
    CoverSizes(spread, ValuesOf(study_.sizes()));
    std::vector<SizeValues> rows = RowsOf(range);
    std::set<SizeValues> tested(rows.begin(), rows.end());
    if (!range.is_listed)
      tested = ChooseAwkwardSizes(range.spans, {}, rows, [](auto&) { return true; }).sizes;
    rows.insert(rows.begin(), std::ranges::max(rows, {}, VolumeOf));
    for (const SizeValues& sizes : absl::MakeSpan(rows).subspan(0, kSizesCovered)) {
      if (range.rows.size() > 1 && !spread.MissingValues().empty()) CoverSizes(spread, sizes);
    }
    for (const SizeValues& sizes : tested) {
      const auto study = StudyAt(sizes, Listing::kFirstOnly);
      const auto is_valid = [&](const Subject& it) { return it.bound.SlotsAt(sizes).has_value(); };
      if (study.ok() && (spread.HasNews(**study) || std::ranges::none_of(subjects_, is_valid)))
        CoverSizes(spread, sizes);
    }
    for (int k = 0; const Strategy& strategy : study_.workload().strategies) {
      if (std::ranges::count(spread.members(), k++, &Member::strategy) > 0) continue;
      result_.add_notices("strategy " + strategy.name +
                          " has no valid candidate here, and is not tested");
    }
    std::ranges::stable_sort(subjects_, {}, [](const Subject& it) { return it.member.strategy; });
    std::vector<std::string> missing = spread.MissingValues();
    if (missing.empty()) return;
    if (missing.size() > kMostMissingNamed) {
      missing.resize(kMostMissingNamed);
      missing.emplace_back("others");
    }
    result_.add_notices("it found no candidate that is valid here with " +
                        absl::StrJoin(missing, ", "));
  }

  // By the sizes' volume, so that a failure shows at small ones first.
  using Visits = std::map<std::pair<double, SizeValues>, std::vector<Subject*>>;

  Visits PlanVisits(const SizeRange& range) {
    const std::vector<SizeValues> rows = RowsOf(range);
    Visits visits;
    for (Subject& subject : subjects_) {
      const auto allows = [&](const SizeValues& sizes) {
        return subject.bound.SlotsAt(sizes).has_value();
      };
      std::set<SizeValues> chosen(rows.begin(), rows.end());
      if (!range.is_listed)
        chosen = ChooseAwkwardSizes(range.spans, LikelyTiles(subject.member), rows, allows).sizes;
      chosen.insert(subject.chosen_at);
      for (const SizeValues& sizes : chosen) {
        if (allows(sizes)) visits[{VolumeOf(sizes), sizes}].push_back(&subject);
      }
    }
    return visits;
  }

  static std::optional<Candidate> CandidateOf(const Subject& subject, const Study& study) {
    const std::optional<expr::List> slots = subject.bound.SlotsAt(ValuesOf(study.sizes()));
    return slots ? study.Find(subject.bound.strategy().key, subject.bound.ParamsIn(*slots))
                 : std::nullopt;
  }

  // Checks those of the subjects that have not failed, each as its build ends. Gives false if none
  // can be checked at these sizes.
  absl::StatusOr<bool> Visit(const SizeValues& sizes, std::vector<Subject*> subjects,
                             bool is_probe = false) {
    if (!is_probe) std::erase_if(subjects, [](const Subject* it) { return it->has_failed(); });
    if (subjects.empty()) return false;
    const auto study = StudyAt(sizes, Listing::kFirstOnly);
    if (!study.ok()) return false;
    SizedBench sized(*study, bench_);
    JobDevice& device = sized.recorder.device();
    HONE_RETURN_IF_ERROR(sized.recorder.Load());
    std::map<Candidate, Subject*> building;
    std::vector<std::pair<Candidate, Subject*>> ready;
    for (Subject* subject : subjects) {
      const std::optional<Candidate> candidate = CandidateOf(*subject, **study);
      if (!candidate) continue;
      if (subject->built.contains((*study)->ParamsOf(*candidate))) {
        ready.emplace_back(*candidate, subject);
      } else if (building.emplace(*candidate, subject).second) {
        device.StartBuild(*candidate);
      }
    }
    if (building.empty() && ready.empty()) return false;
    if (const absl::Status loaded = sized.recorder.LoadInputs(); !loaded.ok()) {
      device.AbandonBuilds();
      return NoteError(sizes, loaded, is_probe);
    }
    for (const auto& [candidate, subject] : ready)
      HONE_RETURN_IF_ERROR(Judge(sized.recorder, {candidate}, *subject));
    for (size_t k = 0; k < building.size(); ++k) {
      HONE_ASSIGN_OR_RETURN(const Build build, AwaitBuild(device));
      HONE_RETURN_IF_ERROR(Judge(sized.recorder, build, *building.at(build.candidate)));
    }
    ready.insert(ready.end(), building.begin(), building.end());
    return VisitSiblingDatasets(sized.recorder, ready, is_probe);
  }

  // Clients get one answer at these sizes, so it must be right on all the data that has them.
  absl::StatusOr<bool> VisitSiblingDatasets(TrialRecorder& recorder,
                                            const std::vector<std::pair<Candidate, Subject*>>& ran,
                                            bool is_probe) {
    const SizeValues sizes = ValuesOf(recorder.study().sizes());
    for (const Dataset* sibling : recorder.study().SiblingDatasets()) {
      recorder.UseDataset(*sibling);
      if (const absl::Status loaded = recorder.LoadInputs(); !loaded.ok())
        return NoteError(sizes, loaded, is_probe);
      for (const auto& [candidate, subject] : ran) {
        if (subject->found.result() != v1::TestedCandidate::RESULT_PASSED) continue;
        HONE_ASSIGN_OR_RETURN(Outcome outcome, CheckBriefly(recorder, candidate));
        if (outcome.ok() || IsPastDeviceLimit(outcome.status, outcome.detail)) continue;
        outcome.detail.insert(0, "on dataset " + sibling->name + ", ");
        HONE_ASSIGN_OR_RETURN(const v1::Trial trial, StoreFailure(recorder, candidate, outcome));
        NoteFailure(recorder.study(), trial, subject->found);
      }
    }
    return true;
  }

  // An error that is due to the sizes leaves the others to be tested.
  absl::StatusOr<bool> NoteError(const SizeValues& sizes, const absl::Status& error,
                                 bool is_probe) {
    if (!absl::IsFailedPrecondition(error) && !absl::IsInvalidArgument(error)) return error;
    if (!is_probe && std::cmp_less(result_.errors_size(), kMostErrors)) {
      result_.add_errors(absl::StrCat("at ",
                                      absl::StrJoin(Named(sizes), " ", absl::PairFormatter("=")),
                                      ": ", error.message()));
    }
    return false;
  }

  static absl::StatusOr<Outcome> CheckBriefly(TrialRecorder& recorder, const Candidate& candidate) {
    using enum StartingMemory;
    Outcome outcome;
    for (int run = 0; const StartingMemory memory :
                      {kPoisoned, kAsLeft, kPoisoned, kPoisoned, kPoisoned, kPoisoned}) {
      HONE_ASSIGN_OR_RETURN(outcome, CheckOnce(recorder, candidate, memory));
      if (!outcome.ok() || (++run >= 2 && outcome.time > kQuickRun)) break;
    }
    return outcome;
  }

  static absl::Status Judge(TrialRecorder& recorder, const Build& build, Subject& subject) {
    const Study& study = recorder.study();
    Outcome outcome = build.outcome;
    if (outcome.ok()) {
      subject.built.insert(study.ParamsOf(build.candidate));
      HONE_ASSIGN_OR_RETURN(outcome, CheckBriefly(recorder, build.candidate));
    }
    v1::TestedCandidate& found = subject.found;
    if (!outcome.ok() && !IsPastDeviceLimit(outcome.status, outcome.detail)) {
      HONE_ASSIGN_OR_RETURN(const v1::Trial trial,
                            StoreFailure(recorder, build.candidate, outcome));
      NoteFailure(study, trial, found);
    } else if (!subject.has_failed() && (outcome.ok() || found.passed_size_count() == 0)) {
      found.set_result(outcome.ok() ? v1::TestedCandidate::RESULT_PASSED
                                    : v1::TestedCandidate::RESULT_SKIPPED);
      *found.mutable_trial() = UnstoredTrial(study, build.candidate, outcome);
      found.set_passed_size_count(found.passed_size_count() + (outcome.ok() ? 1 : 0));
      subject.last_passed = ValuesOf(study.sizes());
    }
    return absl::OkStatus();
  }

  static void NoteFailure(const Study& study, const v1::Trial& trial, v1::TestedCandidate& found) {
    found.set_result(v1::TestedCandidate::RESULT_FAILED);
    *found.mutable_trial() = trial;
    *found.mutable_sizes() = {study.sizes().begin(), study.sizes().end()};
  }

  static SizeValues FailedAt(const Subject& subject) {
    return ValuesOf({subject.found.sizes().begin(), subject.found.sizes().end()});
  }

  // Each probe of a candidate that hangs would take the whole timeout.
  absl::Status ShrinkFailures(const Spans& spans) {
    std::vector<Subject*> failed;
    for (Subject& subject : subjects_) {
      const v1::TrialStatus status = subject.found.trial().status();
      if (subject.has_failed() && status != v1::TRIAL_STATUS_BUILD_FAILED &&
          status != v1::TRIAL_STATUS_TIMED_OUT)
        failed.push_back(&subject);
    }
    std::ranges::stable_sort(failed, {}, [](const Subject* it) { return VolumeOf(FailedAt(*it)); });
    for (Subject* subject : absl::MakeSpan(failed).subspan(0, kMostShrunk)) {
      const v1::Trial& trial = subject->found.trial();
      HONE_RETURN_IF_ERROR(bench_.announce("shrinking the failure of " +
                                           CandidateText(trial.strategy(), trial.params())));
      const auto fails = [&](const SizeValues& sizes) -> absl::StatusOr<bool> {
        if (!subject->bound.SlotsAt(sizes)) return false;
        HONE_RETURN_IF_ERROR(Visit(sizes, {subject}, /*is_probe=*/true).status());
        return FailedAt(*subject) == sizes;
      };
      HONE_RETURN_IF_ERROR(ShrinkSizes(spans, FailedAt(*subject), kMostProbes, fails).status());
      subject->found.set_is_shrunk(true);
    }
    return absl::OkStatus();
  }

  // Takes each strategy's first candidate that has passed, at the largest sizes where it has.
  absl::Status CheckSomeRaces() {
    struct Running {
      Subject* subject;
      std::unique_ptr<SizedBench> sized;
      Candidate candidate;
      std::future<absl::StatusOr<RaceOutcome>> outcome;
    };
    std::vector<Running> running;
    for (Subject& subject : subjects_) {
      if (subject.found.result() != v1::TestedCandidate::RESULT_PASSED ||
          (!running.empty() &&
           running.back().subject->member.strategy == subject.member.strategy)) {
        continue;
      }
      HONE_ASSIGN_OR_RETURN(const auto study, StudyAt(subject.last_passed, Listing::kFirstOnly));
      running.push_back({&subject, std::make_unique<SizedBench>(study, bench_),
                         CandidateOf(subject, *study).value()});
    }
    const auto at_once = static_cast<size_t>(std::max(1, bench_.device.BuildSlots() / 2));
    for (size_t k = 0, started = 0; k < running.size(); ++k) {
      for (; started < std::min(running.size(), k + at_once); ++started) {
        Running& next = running[started];
        next.outcome = std::async(std::launch::async, [&next] {
          return next.sized->recorder.device().CheckRaces(next.candidate);
        });
      }
      TrialRecorder& recorder = running[k].sized->recorder;
      HONE_ASSIGN_OR_RETURN(const RaceOutcome outcome, running[k].outcome.get());
      if (outcome.status == v1::TRIAL_STATUS_OK) continue;
      HONE_RETURN_IF_ERROR(recorder.Load());
      HONE_ASSIGN_OR_RETURN(const v1::Trial trial,
                            StoreFailure(recorder, running[k].candidate, outcome));
      NoteFailure(recorder.study(), trial, running[k].subject->found);
    }
    return absl::OkStatus();
  }

  v1::TestResult Finish() {
    *result_.mutable_study() = Describe(study_);
    for (const Subject& subject : subjects_) {
      if (subject.found.has_trial()) *result_.add_candidates() = subject.found;
    }
    const auto count = [&](v1::TestedCandidate::Result result) {
      return std::ranges::count(result_.candidates(), result, &v1::TestedCandidate::result);
    };
    result_.set_passed(result_.errors().empty() && count(v1::TestedCandidate::RESULT_PASSED) > 0 &&
                       count(v1::TestedCandidate::RESULT_FAILED) == 0);
    if (study_.needs_votes()) result_.add_notices(kNoReferenceNotice);
    return std::move(result_);
  }

  const Study& study_;
  const Workbench& bench_;
  std::vector<Subject> subjects_;
  v1::TestResult result_;
};

}  // namespace

absl::StatusOr<v1::TestResult> TestWorkload(const Study& study, const v1::Range* range,
                                            const Workbench& bench) {
  SizeRange sizes{.rows = {{ValuesOf(study.sizes())}}, .is_listed = true};
  if (range != nullptr) {
    HONE_ASSIGN_OR_RETURN(sizes, ResolveRange(study.workload(), study.sizes(), *range));
  }
  absl::StatusOr<v1::TestResult> result = Tester(study, bench).Run(sizes);
  bench.device.AbandonBuilds();
  return result;
}

}  // namespace hone
