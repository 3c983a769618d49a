#include "daemon/range/admission.h"

#include <algorithm>
#include <bit>
#include <future>
#include <numeric>

#include "core/base/status.h"

namespace hone {
namespace {

// One column with one value of the parameters that follow the sizes.
struct Applicant {
  int column = 0;
  SizeValues sizes;
  std::shared_ptr<const Study> large;       // The study for its race check, or null.
  std::optional<v1::RaceCheck> race_check;  // Set once it has passed that.
};

// Gives for each size the least aligned of the values that are at least half of the largest.
SizeValues LargeAwkwardSizes(const std::vector<SizeValues>& rows) {
  SizeValues chosen;
  for (size_t k = 0; k < rows[0].size(); ++k) {
    const int64_t largest = std::ranges::max(rows, {}, [&](const auto& row) { return row[k]; })[k];
    const auto rank = [&](const SizeValues& row) {
      return std::tuple(row[k] >= largest / 2, -std::countr_zero(static_cast<uint64_t>(row[k])),
                        row[k]);
    };
    chosen.push_back(std::ranges::max(rows, {}, rank)[k]);
  }
  return chosen;
}

// A race may need many work-groups to show. The race check shrinks large sizes by itself.
std::shared_ptr<const Study> LargeStudy(RangeRecord& record, const SizeVisitor& visitor, int column,
                                        const Params& params) {
  std::vector<SizeValues> rows;
  for (const TimingTable::Row& row : record.table().rows) {
    if (record.ParamsAt(column, row.sizes) == params) rows.push_back(row.sizes);
  }
  std::ranges::sort(rows, std::greater(), VolumeOf);
  rows.insert(rows.begin(), LargeAwkwardSizes(rows));
  for (const SizeValues& sizes : rows) {
    if (record.ParamsAt(column, sizes) != params) continue;
    const auto study = visitor.StudyAt(sizes, Listing::kFirstOnly);
    const auto candidate = study.ok() ? record.CandidateIn(**study, column) : std::nullopt;
    if (candidate && (*study)->PlanOf(*candidate).ok()) return *study;
  }
  return nullptr;
}

// For each variant of the column that lacks its checks, picks a row in which it has passed. Faults
// show at sizes that fill no tile, and the checks are quick at small ones, but not at the very
// smallest.
void AddApplicants(RangeRecord& record, const SizeVisitor& visitor, int column,
                   std::vector<Applicant>& applicants) {
  std::map<Params, std::vector<SizeValues>> variants;
  for (size_t row = 0; row < record.table().rows.size(); ++row) {
    const SizeValues& sizes = record.table().rows[row].sizes;
    if (!record.table().columns[column].cells[row].is_measured()) continue;
    variants[*record.ParamsAt(column, sizes)].push_back(sizes);
  }
  // Where there is no room for all, those at the largest sizes go first, since their race checks
  // stand for the most.
  std::vector<std::pair<Params, std::vector<SizeValues>>> ordered(variants.begin(), variants.end());
  for (auto& [params, rows] : ordered) std::ranges::sort(rows, {}, VolumeOf);
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& variant) { return VolumeOf(variant.second.back()); });
  int room = kMostVariants - record.MemberAt(column).variants_size();
  for (const auto& [params, rows] : ordered) {
    if (!NeedsFullChecks(record.MemberAt(column), params) || room-- <= 0) continue;
    const auto alignment = [](const SizeValues& sizes) {
      float sum = 0;
      for (size_t k = 0; k < sizes.size(); ++k)
        sum += hone_impl_coordinate(sizes.data(), 2 * k + 1);
      return sum;
    };
    const auto first = rows.begin() + std::ssize(rows) / 4;
    const auto last = rows.begin() + std::ssize(rows) / 2 + 1;
    applicants.push_back({column, *std::ranges::min_element(first, last, {}, alignment),
                          LargeStudy(record, visitor, column, params)});
  }
}

// Runs the race checks side by side, since each takes a core for seconds and none needs the device.
// A check that finds a fault is left to be repeated in a trial at its sizes.
absl::Status CheckRacesAtOnce(RangeRecord& record, JobDevice& device,
                              std::span<Applicant> applicants) {
  struct Run {
    Applicant& applicant;
    std::unique_ptr<JobDevice> device;
    std::future<absl::StatusOr<RaceOutcome>> outcome;
  };
  std::deque<Run> runs;
  for (Applicant& applicant : applicants) {
    if (applicant.large == nullptr) continue;
    const Candidate candidate = *record.CandidateIn(*applicant.large, applicant.column);
    Run& run = runs.emplace_back(Run{applicant, device.AtSizes(*applicant.large)});
    run.outcome =
        std::async(std::launch::async, &JobDevice::CheckRaces, run.device.get(), candidate);
  }
  for (Run& run : runs) {
    HONE_ASSIGN_OR_RETURN(const RaceOutcome outcome, run.outcome.get());
    if (outcome.status == v1::TRIAL_STATUS_OK) {
      run.applicant.race_check = outcome.check;
    } else {
      run.applicant.sizes = ValuesOf(run.applicant.large->sizes());
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Visit> VisitsForUnseenVariants(RangeRecord& record, const std::vector<int>& columns) {
  const TimingTable& table = record.table();
  std::vector<int> rows(table.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](int row) { return VolumeOf(table.rows[row].sizes); });
  // The checks are quick at small sizes, but see little at the very smallest.
  std::ranges::rotate(rows, rows.begin() + std::ssize(rows) / 4);
  std::map<int, std::vector<int>> columns_by_row;
  for (const int column : columns) {
    const std::vector<Cell>& cells = table.columns[column].cells;
    std::set<std::optional<Params>> seen;
    for (const int row : rows) {
      if (cells[row].is_measured()) seen.insert(record.ParamsAt(column, table.rows[row].sizes));
    }
    for (const int row : rows) {
      if (cells[row].is_open() && std::ssize(seen) < kMostVariants &&
          seen.insert(record.ParamsAt(column, table.rows[row].sizes)).second) {
        columns_by_row[row].push_back(column);
      }
    }
  }
  std::vector<Visit> visits;
  visits.reserve(columns_by_row.size());
  for (auto& [row, own] : columns_by_row) visits.push_back({row, std::move(own)});
  return visits;
}

absl::StatusOr<bool> VerifyNewMembers(RangeRecord& record, SizeVisitor& visitor, JobDevice& device,
                                      const std::vector<int>& columns,
                                      const std::function<absl::Status(int, int)>& before_each) {
  std::vector<Applicant> applicants;
  for (const int column : columns) AddApplicants(record, visitor, column, applicants);
  const size_t core_count = std::max(1, device.BuildSlots() * 2 / 3);
  bool have_all_passed = true;
  for (size_t k = 0; k < applicants.size(); ++k) {
    HONE_RETURN_IF_ERROR(before_each(static_cast<int>(k), static_cast<int>(applicants.size())));
    if (k % core_count == 0) {
      const size_t count = std::min(core_count, applicants.size() - k);
      HONE_RETURN_IF_ERROR(CheckRacesAtOnce(record, device, {&applicants[k], count}));
    }
    const Applicant& applicant = applicants[k];
    if (record.search().IsBarred(applicant.column)) continue;
    bool has_passed = false;
    auto& variants = *record.MemberAt(applicant.column).mutable_variants();
    const int variant_count = variants.size();
    const auto verify = [&](SizeVisit& visit) {
      HONE_ASSIGN_OR_RETURN(has_passed, visit.Verify(applicant.column, applicant.race_check));
      return absl::OkStatus();
    };
    HONE_ASSIGN_OR_RETURN(const bool has_run,
                          visitor.Visit(applicant.sizes, {applicant.column}, verify));
    if (applicant.race_check && variants.size() > variant_count) {
      const Sizes& sizes = applicant.large->sizes();
      *variants.rbegin()->mutable_sizes() = {sizes.begin(), sizes.end()};
    }
    if (has_passed || (!has_run && record.IsVerified(applicant.column))) continue;
    record.search().Bar(applicant.column);
    have_all_passed = false;
  }
  return have_all_passed;
}

}  // namespace hone
