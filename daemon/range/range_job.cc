#include "daemon/range/range_job.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/range/admission.h"
#include "daemon/range/candidate_pool.h"
#include "daemon/range/range_summary.h"
#include "daemon/range/trust.h"
#include "daemon/tuning/answer.h"

namespace hone {
namespace {

constexpr int kLeastBuildsOfARound = 6;
constexpr int kCellsOfABuild = 10;
constexpr int kCellsOfATrainingRound = 500;
// Candidates are drawn at this many rows at the start, and then at this many in each round.
constexpr int kFirstRowsDrawn = 8;
constexpr int kRowsDrawnInARound = 3;
// The search has converged once this many candidates, this many rounds of them, and as many as came
// before them have not lowered the portfolio's mean loss by kClearGain. A candidate that suits only
// a few of the sizes is found by chance, which takes many tries.
constexpr int kLeastStalledCount = 80;
constexpr int kLeastStalledRounds = 10;
constexpr double kClearGain = 0.01;
// Clients get their first portfolio after this many rounds.
constexpr int kFirstRounds = 3;
// Exploring ends after this many rounds without a new candidate.
constexpr int kRoundsWithoutNews = 3;
// The part of the budget by which even the last round of exploring has ended.
constexpr double kLatestExploring = 0.75;
// No visit for the search or the training may be expected to take more than this part of the
// budget.
constexpr int kVisitsInABudget = 10;
constexpr int kMostChecksOfAStep = 16;
// The portfolio is chosen and trained twice, and again while that finds a member to be wrong.
constexpr int kLeastPasses = 2;
constexpr int kMostPasses = 6;

class RangeJob {
 public:
  RangeJob(const Study& study, const RangeTask& task, int keep, const JobOptions& options,
           JobDevice& device, ResultStore& store, JobTag job, const ProgressCallback& on_progress)
      : task_(task),
        options_(options),
        device_(device),
        store_(store),
        job_(job),
        on_progress_(on_progress),
        record_(study, store.ranges(), keep, options.seed),
        visitor_(record_, device, store, job, options,
                 std::clamp(options.budget / kVisitsInABudget, absl::Seconds(2), absl::Minutes(1))),
        rng_(options.seed) {}

  absl::StatusOr<v1::TuneResult> Run() {
    const absl::Time start_date = device_.Date();
    HONE_RETURN_IF_ERROR(Load());
    if (record_.table().rows.empty()) return v1::TuneResult();
    const absl::StatusOr<v1::StopReason> reason = Tune();
    device_.AbandonBuilds();
    if (!reason.ok()) {
      record_.Save().IgnoreError();  // A job that was cut short keeps what it has measured.
      return reason.status();
    }
    v1::TuneResult result;
    *result.mutable_study() = Describe(record_.study());
    if (auto best = FindBest(store_, record_.study()); best.ok()) *result.mutable_best() = *best;
    HONE_ASSIGN_OR_RETURN(const auto summary, SummarizeRange(store_, record_.study()));
    *result.mutable_range() = summary.value_or(v1::RangeSummary());
    v1::JobSummary& job = *result.mutable_job();
    job.set_job_id(job_.id);
    job.set_seed(options_.seed);
    job.set_stop_reason(*reason);
    job.set_new_trial_count(built_count_);
    job.set_trial_count(result.range().candidate_count());
    *job.mutable_start_time() = ToProto(start_date);
    *job.mutable_search_time() = ToProto(Elapsed());
    *job.mutable_confirm_time() = ToProto(checking_time_);
    return result;
  }

 private:
  absl::Status Load() {
    if (task_.clients != nullptr) {
      HONE_RETURN_IF_ERROR(record_.Load(kMostSelectorPoints, /*retry_failed=*/false));
      if (!task_.has_served) AddClientsSizes();
      return absl::OkStatus();
    }
    const Study& study = record_.study();
    HONE_ASSIGN_OR_RETURN(const SizeRange range,
                          ResolveRange(study.workload(), study.sizes(), task_.range));
    HONE_RETURN_IF_ERROR(record_.Load(range.rows.size(), options_.retry_failed));
    record_.Widen(range.spans);
    for (const WeightedSizes& row : range.rows) record_.AddRow(row, range.is_listed);
    return absl::OkStatus();
  }

  // A size's weight is the square root of its time at stake. The time itself would leave the small
  // sizes out, and it also reflects which plan the client happened to have.
  void AddClientsSizes() {
    if (task_.clients == nullptr) return;
    std::vector<WeightedSizes> rows = task_.clients->Sizes();
    double total = 0;
    for (WeightedSizes& row : rows) total += row.weight = std::sqrt(row.weight + 1e-9);
    for (WeightedSizes& row : rows) {
      row.weight *= static_cast<double>(rows.size()) / total;
      record_.AddRow(row, /*is_wanted=*/true);
    }
  }

  absl::StatusOr<v1::StopReason> Tune() {
    if (task_.has_served) {
      HONE_RETURN_IF_ERROR(CheckMembersInRange());
      return v1::STOP_REASON_CONVERGED;
    }
    HONE_ASSIGN_OR_RETURN(const v1::StopReason reason, Explore());
    const bool is_last = task_.is_last_turn || reason != v1::STOP_REASON_TRIAL_LIMIT;
    // Each member costs a verification and many timings, which is wasted if it is soon replaced.
    const double least_gain = is_last ? RangeSearch::kLeastGain : 0.1 / (built_count_ + 4);
    HONE_RETURN_IF_ERROR(visitor_.builds().Cancel());
    for (int pass = 1; pass <= kMostPasses; ++pass) {
      HONE_RETURN_IF_ERROR(ChoosePortfolio(least_gain));
      const int64_t failure_count = CountMembersFailures();
      HONE_RETURN_IF_ERROR(Train());
      if (pass >= kLeastPasses && CountMembersFailures() == failure_count) break;
    }
    HONE_RETURN_IF_ERROR(record_.Publish(record_.portfolio()));
    if (!is_last) return reason;

    if (task_.clients != nullptr) task_.clients->NoteServed();
    HONE_RETURN_IF_ERROR(CheckMembersInRange());
    return reason;
  }

  absl::Status CheckMembersInRange() {
    member_count_ = static_cast<int>(record_.portfolio().size());
    HONE_RETURN_IF_ERROR(OutsideTheBudget(options_.timeout, [&] {
      return CheckInRange(record_, visitor_, [&](int done, int total) {
        return Step(v1::RANGE_STAGE_CHECK, done, total);
      });
    }));
    return record_.Publish(record_.portfolio());
  }

  absl::StatusOr<v1::StopReason> Explore() {
    RangeSearch& search = record_.search();
    HONE_ASSIGN_OR_RETURN(const auto known, AddKnownCandidates(record_, visitor_, store_, rng_));
    for (const int column : known) {
      if (record_.table().columns[column].result_count == 0 && !search.IsBarred(column))
        Build(column);
    }
    AddNewCandidates(record_, visitor_, kFirstRowsDrawn, rng_);
    const int round_size = std::max(kLeastBuildsOfARound, device_.BuildSlots());
    // With many builders, these rounds take less time than checking a portfolio at the clients'
    // sizes.
    const int least_rounds = record_.portfolio().empty() ? kFirstRounds : kLeastStalledRounds;
    const int trial_limit =
        task_.clients != nullptr && options_.trial_limit > 0
            ? std::max(options_.trial_limit, least_rounds * device_.BuildSlots())
            : options_.trial_limit;
    std::vector<int> standard = record_.portfolio();
    int count_at_last_gain = 0;
    for (int quiet_rounds = 0; quiet_rounds < kRoundsWithoutNews;) {
      // The builders work on the next round's candidates while the device times this round's.
      const int building_count = static_cast<int>(building_.size());
      const int room = std::min(2 * round_size, trial_limit - built_count_) - building_count;
      for (const int column : search.Propose(room)) Build(column);
      if (building_.empty() && built_count_ >= trial_limit) {
        const bool has_stalled =
            task_.clients != nullptr && built_count_ > 0 && count_at_last_gain == 0;
        return has_stalled ? v1::STOP_REASON_CONVERGED : v1::STOP_REASON_TRIAL_LIMIT;
      }
      quiet_rounds = building_.empty() ? quiet_rounds + 1 : 0;
      HONE_RETURN_IF_ERROR(AwaitBuilds(round_size));
      // Clients are waiting, and training will time the members at all of their sizes. But a job
      // with nothing to build has yet to try the other candidates at its new sizes.
      if (quiet_rounds == 0 || built_count_ == 0 || task_.clients == nullptr ||
          search.Portfolio().empty()) {
        HONE_RETURN_IF_ERROR(
            Measure(search.Explore(round_size * kCellsOfABuild), v1::RANGE_STAGE_SEARCH));
      }
      HONE_RETURN_IF_ERROR(record_.Save());
      if (IsOutOfTime(v1::RANGE_STAGE_SEARCH)) return v1::STOP_REASON_BUDGET;

      AddClientsSizes();
      const std::vector<int> portfolio = search.Portfolio();
      member_count_ = static_cast<int>(portfolio.size());
      if (search.MeanLoss(portfolio) < search.MeanLoss(standard) - kClearGain) {
        standard = portfolio;
        count_at_last_gain = built_count_;
      }
      if (options_.early_stop && !portfolio.empty() &&
          built_count_ - count_at_last_gain >=
              std::max(
                  {kLeastStalledCount, kLeastStalledRounds * round_size, count_at_last_gain})) {
        return v1::STOP_REASON_CONVERGED;
      }
      AddNewCandidates(record_, visitor_, kRowsDrawnInARound, rng_);
    }
    return v1::STOP_REASON_EXHAUSTED;
  }

  // Starts the column's build for the heaviest row in which it is valid.
  void Build(int column) {
    const TimingTable& table = record_.table();
    const TimingTable::Row* heaviest = nullptr;
    for (size_t row = 0; row < table.rows.size(); ++row) {
      if (!table.columns[column].cells[row].is_open()) continue;
      if (heaviest == nullptr || table.rows[row].weight > heaviest->weight)
        heaviest = &table.rows[row];
    }
    if (heaviest == nullptr) return;
    record_.search().MarkProposed(column);
    visitor_.builds().Request(column, heaviest->sizes, /*urgent=*/false);
    building_.emplace_back(column, heaviest->sizes);
  }

  absl::Status AwaitBuilds(int count) {
    for (; count > 0 && !building_.empty() && !IsOutOfTime(v1::RANGE_STAGE_SEARCH); --count) {
      const auto [column, sizes] = building_.front();
      building_.pop_front();
      HONE_RETURN_IF_ERROR(visitor_.builds().Await(column, sizes).status());
      record_.search().MarkBuilt(column);
      ++built_count_;
      HONE_RETURN_IF_ERROR(Step(v1::RANGE_STAGE_SEARCH));
    }
    return absl::OkStatus();
  }

  absl::Status Measure(std::vector<Visit> visits, v1::RangeStage stage) {
    const auto sizes_of = [&](const Visit& visit) { return record_.table().rows[visit.row].sizes; };
    // Going from small to large shows what a visit costs before a very long one is made.
    if (stage == v1::RANGE_STAGE_SEARCH) {
      std::ranges::sort(visits, {}, [&](const Visit& visit) { return VolumeOf(sizes_of(visit)); });
    }
    // Clients get a member at a size with its visit, so those with the most at stake come first.
    if (stage == v1::RANGE_STAGE_TRAIN && task_.clients != nullptr) {
      std::ranges::stable_sort(visits, std::greater(), [&](const Visit& visit) {
        return record_.table().rows[visit.row].weight;
      });
    }
    for (const Visit& visit : visits) {
      for (const int column : visit.columns)
        visitor_.builds().Request(column, sizes_of(visit), true);
    }
    for (const Visit& visit : visits) {
      // What has been built is timed, even a little past the time for exploring.
      if (IsOutOfTime(stage) &&
          (stage == v1::RANGE_STAGE_TRAIN || Elapsed() >= options_.budget * kLatestExploring))
        break;
      HONE_RETURN_IF_ERROR(Step(stage));
      const auto measure = [&](SizeVisit& here) {
        for (const int column : visit.columns) {
          if (!record_.search().IsBarred(column))
            HONE_RETURN_IF_ERROR(here.Measure(visit.row, column));
          has_timing_ = has_timing_ || record_.table().rows[visit.row].is_measured();
        }
        return stage == v1::RANGE_STAGE_TRAIN ? CheckFastest(here, visit.row) : absl::OkStatus();
      };
      HONE_ASSIGN_OR_RETURN(const bool has_run,
                            visitor_.Visit(sizes_of(visit), visit.columns, measure));
      if (!has_run) record_.Skip(visit.row);
    }
    return absl::OkStatus();
  }

  // Picks members, verifies the new ones, and publishes them.
  absl::Status ChoosePortfolio(double least_gain) {
    while (true) {
      const std::vector<int> portfolio = record_.search().Portfolio(least_gain);
      if (portfolio.empty()) {
        return visitor_.last_failure().ok()
                   ? FailedPrecondition("no candidate has run at any of the sizes")
                   : visitor_.last_failure();
      }
      member_count_ = static_cast<int>(portfolio.size());
      bool have_all_passed = false;
      HONE_RETURN_IF_ERROR(OutsideTheBudget(absl::InfiniteDuration(), [&] {
        HONE_RETURN_IF_ERROR(
            Measure(VisitsForUnseenVariants(record_, portfolio), v1::RANGE_STAGE_VERIFY));
        const auto step = [&](int done, int total) {
          return Step(v1::RANGE_STAGE_VERIFY, done, total);
        };
        HONE_ASSIGN_OR_RETURN(have_all_passed,
                              VerifyNewMembers(record_, visitor_, device_, portfolio, step));
        return absl::OkStatus();
      }));
      if (have_all_passed) return record_.Publish(portfolio);
    }
  }

  // Times the members wherever they might be the fastest, and checks the fastest at each wanted
  // row.
  absl::Status Train() {
    for (int last_count = -1; !IsOutOfTime(v1::RANGE_STAGE_TRAIN) && CountCells() > last_count;) {
      last_count = CountCells();
      AddClientsSizes();
      HONE_RETURN_IF_ERROR(
          Measure(record_.search().Train(record_.portfolio(), kCellsOfATrainingRound),
                  v1::RANGE_STAGE_TRAIN));
      HONE_RETURN_IF_ERROR(record_.Save());
    }
    return OutsideTheBudget(options_.timeout, [&] {
      std::vector<int> rows(record_.wanted_rows().begin(), record_.wanted_rows().end());
      std::ranges::stable_sort(rows, std::greater(),
                               [&](int row) { return record_.table().rows[row].weight; });
      for (const int row : rows) {
        const SizeValues sizes = record_.table().rows[row].sizes;
        const std::optional<int> column = MostPromising(row);
        if (!column || checked_.contains({row, *column})) continue;
        HONE_ASSIGN_OR_RETURN(const bool is_servable, visitor_.IsServable(sizes, *column));
        if (is_servable) continue;
        HONE_RETURN_IF_ERROR(Step(v1::RANGE_STAGE_TRAIN));
        const auto check = [&](SizeVisit& here) { return CheckFastest(here, row); };
        HONE_RETURN_IF_ERROR(visitor_.Visit(sizes, {*column}, check).status());
      }
      return absl::OkStatus();
    });
  }

  // The member that is the fastest measured in the row, or else the one that is expected to be.
  std::optional<int> MostPromising(int row) {
    std::vector<int> measured, open;
    const auto cell = [&](int column) { return record_.table().columns[column].cells[row]; };
    for (const int column : record_.portfolio()) {
      if (record_.search().IsBarred(column)) continue;
      if (cell(column).is_measured()) measured.push_back(column);
      if (cell(column).is_open()) open.push_back(column);
    }
    if (!measured.empty())
      return std::ranges::min(measured, {}, [&](int k) { return cell(k).score; });
    if (open.empty()) return std::nullopt;
    return std::ranges::min(open, {}, [&](int k) { return record_.search().ExpectedLoss(row, k); });
  }

  // Gives a wanted row its exact check. If the fastest member fails that, the next one gets it.
  absl::Status CheckFastest(SizeVisit& here, int row) {
    for (int k = 0; k < kMostMembers && record_.wanted_rows().contains(row); ++k) {
      const std::optional<int> column = MostPromising(row);
      if (!column || !checked_.insert({row, *column}).second) break;
      // A timing makes the selector choose this member here.
      if (record_.table().columns[*column].cells[row].is_open()) {
        HONE_RETURN_IF_ERROR(here.Measure(row, *column));
      }
      HONE_ASSIGN_OR_RETURN(const bool has_passed, here.Verify(*column));
      if (has_passed) break;
      record_.search().Record(row, *column, std::nullopt);
    }
    return absl::OkStatus();
  }

  // Reports the progress, and does the checks that clients are waiting for.
  absl::Status Step(v1::RangeStage stage, int done_count = 0, int total_count = 0) {
    if (on_progress_) {
      v1::JobProgress progress;
      const bool is_checking = stage == v1::RANGE_STAGE_VERIFY || stage == v1::RANGE_STAGE_CHECK;
      progress.set_phase(is_checking ? v1::PHASE_FINAL : v1::PHASE_SEARCH);
      *progress.mutable_elapsed() = ToProto(Elapsed());
      progress.set_new_trial_count(built_count_);
      v1::RangeProgress& range = *progress.mutable_range();
      range.set_stage(stage);
      range.set_size_count(static_cast<int32_t>(
          std::ranges::count_if(record_.table().rows, &TimingTable::Row::is_measured)));
      range.set_cell_count(CountCells());
      range.set_member_count(member_count_);
      range.set_done_count(done_count);
      range.set_total_count(total_count);
      on_progress_(progress);
    }
    for (int k = 0; task_.clients != nullptr && k < kMostChecksOfAStep; ++k) {
      const RangeClients::Check check = task_.clients->TakeCheck(stage == v1::RANGE_STAGE_TRAIN);
      if (!check) break;
      HONE_RETURN_IF_ERROR(visitor_.builds().Drain());
      HONE_RETURN_IF_ERROR(check(device_));
    }
    return absl::OkStatus();
  }

  int64_t CountMembersFailures() const {
    int64_t count = 0;
    for (const int column : record_.portfolio()) {
      count += std::ranges::count(record_.table().columns[column].cells, Cell::State::kFailed,
                                  &Cell::state);
    }
    return count;
  }

  int CountCells() const {
    int count = 0;
    for (const TimingTable::Column& column : record_.table().columns) count += column.result_count;
    return count;
  }

  // The time that counts towards the budget.
  absl::Duration Elapsed() {
    return checking_since_.value_or(device_.Now()) - start_ - checking_time_;
  }

  absl::Status OutsideTheBudget(absl::Duration longest_visit,
                                const std::function<absl::Status()>& checks) {
    checking_since_ = device_.Now();
    const auto limit = visitor_.LimitVisits(longest_visit);
    absl::Status status = checks();
    checking_time_ += device_.Now() - *std::exchange(checking_since_, std::nullopt);
    return status;
  }

  // The search goes on past its time until some candidate has run. Clients' sizes are all trained.
  bool IsOutOfTime(v1::RangeStage stage) {
    if (stage == v1::RANGE_STAGE_VERIFY) return false;
    if (stage == v1::RANGE_STAGE_TRAIN)
      return task_.clients == nullptr && Elapsed() >= options_.budget;
    const bool may_stop =
        has_timing_ || !record_.portfolio().empty() || built_count_ >= kLeastStalledCount;
    return may_stop && Elapsed() >= options_.budget * kExploringShare;
  }

  const RangeTask& task_;
  const JobOptions& options_;
  JobDevice& device_;
  ResultStore& store_;
  const JobTag job_;
  const ProgressCallback& on_progress_;
  RangeRecord record_;
  SizeVisitor visitor_;
  Rng rng_;
  const absl::Time start_ = device_.Now();
  absl::Duration checking_time_;
  std::optional<absl::Time> checking_since_;
  std::deque<std::pair<int, SizeValues>>
      building_;                           // Columns, with the sizes that they are built for.
  std::set<std::pair<int, int>> checked_;  // The rows and columns of the exact checks so far.
  int built_count_ = 0;
  int member_count_ = 0;
  bool has_timing_ = false;
};

}  // namespace

absl::StatusOr<v1::TuneResult> RunRangeJob(const Study& study, const RangeTask& task,
                                           const JobOptions& options, JobDevice& device,
                                           ResultStore& store, JobTag job,
                                           const ProgressCallback& on_progress) {
  HONE_ASSIGN_OR_RETURN(const std::optional<ServedPortfolio> earlier,
                        store.ranges().Portfolio(study));
  int keep = earlier && earlier->message().keep() > 0 ? earlier->message().keep() : kDefaultKeep;
  if (task.range.has_keep()) keep = task.range.keep();
  return RangeJob(study, task, keep, options, device, store, job, on_progress).Run();
}

}  // namespace hone
