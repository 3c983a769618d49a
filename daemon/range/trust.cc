#include "daemon/range/trust.h"

#include <algorithm>
#include <ranges>

#include "core/base/status.h"
#include "core/range/awkward_sizes.h"
#include "core/range/selector_training.h"
#include "core/workload/planning/planner.h"

namespace hone {
namespace {

struct MemberProgress {
  v1::Trust trust;
  size_t needed_count = kLeastSizesForTrust;
  bool has_failed = false;
  std::vector<SizeValues> passed_sizes;  // The smallest first.
};

// The size of each of the workload's buffers, or nothing if they have none at these sizes.
std::vector<int64_t> BytesAt(const Study& any, const SizeValues& sizes) {
  return BufferBytes(any.workload(), FixedValues(WithValues(any.sizes(), sizes), any.device()));
}

void RaiseTo(auto& most, const std::vector<int64_t>& bytes) {
  for (int k = 0; k < std::ssize(bytes); ++k) most[k] = std::max(most[k], bytes[k]);
}

bool NeedsChecks(RangeRecord& record, int column) {
  const auto has_failed = [](const Cell& cell) { return cell.state == Cell::State::kFailed; };
  v1::Member& member = record.MemberAt(column);
  if (std::ranges::any_of(record.table().columns[column].cells, has_failed)) {
    member.clear_trust();
    return false;
  }
  return !std::ranges::equal(member.trust().range(), record.spans(), {}, SpanText, SpanText);
}

absl::Status CheckHere(SizeVisit& visit, int column, MemberProgress& progress) {
  const SizeValues sizes = ValuesOf(visit.study().sizes());
  // A candidate that cannot be planned here is never run here, so that is no failure.
  if (!visit.CanPlan(column)) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const std::optional<Outcome> outcome, visit.Check(column));
  if (!outcome) return absl::OkStatus();
  progress.has_failed = !outcome->ok();
  if (outcome->ok()) progress.passed_sizes.push_back(sizes);
  const std::vector<int64_t> bytes = BytesAt(visit.study(), sizes);
  progress.trust.set_size_count(progress.trust.size_count() + 1);
  progress.trust.mutable_most_bytes()->Resize(static_cast<int>(bytes.size()), 0);
  RaiseTo(*progress.trust.mutable_most_bytes(), bytes);
  Widen(*progress.trust.mutable_spans(), sizes);
  return absl::OkStatus();
}

// Verifies the member wherever it has passed and none of its race checks stands. The largest sizes
// go first, since a race check there stands for smaller ones too.
absl::Status AddRaceChecks(RangeRecord& record, SizeVisitor& visitor, int column,
                           MemberProgress& progress,
                           const std::function<absl::Status()>& before_visit) {
  // These sizes have run before, so no estimate may rule them out.
  const auto no_limit = visitor.LimitVisits(absl::InfiniteDuration());
  for (const SizeValues& sizes : std::views::reverse(progress.passed_sizes)) {
    if (progress.has_failed) break;
    const Sizes named = WithValues(record.study().sizes(), sizes);
    if (HasRaceCheckFor(record.MemberAt(column), *record.ParamsAt(column, sizes), named)) continue;
    HONE_RETURN_IF_ERROR(before_visit());
    bool has_passed = false;
    const auto verify = [&](SizeVisit& visit) {
      HONE_ASSIGN_OR_RETURN(has_passed, visit.Verify(column));
      return absl::OkStatus();
    };
    HONE_RETURN_IF_ERROR(visitor.Visit(sizes, {column}, verify).status());
    progress.has_failed = !has_passed;
  }
  return absl::OkStatus();
}

// No other sizes can be checked, so a member that passes on every dataset is trusted at all sizes.
absl::Status CheckOnDatasets(RangeRecord& record, SizeVisitor& visitor,
                             const std::function<absl::Status(int, int)>& before_visit) {
  constexpr int64_t kAnySize = int64_t{1} << 60;
  const Workload& workload = record.study().workload();
  std::vector<int> columns = record.portfolio();
  for (const int column : columns) record.MemberAt(column).clear_trust();
  std::vector<int> passed = columns;
  for (int done = 0; const Dataset& dataset : workload.datasets) {
    HONE_RETURN_IF_ERROR(before_visit(done++, static_cast<int>(workload.datasets.size())));
    const auto verify_all = [&](SizeVisit& visit) {
      for (const int column : columns) {
        HONE_ASSIGN_OR_RETURN(const bool has_passed, visit.Verify(column));
        if (!has_passed) std::erase(passed, column);
      }
      return absl::OkStatus();
    };
    const SizeValues sizes = ValuesOf(SizesOf(workload, dataset));
    std::erase_if(passed, [&](int column) { return !record.ParamsAt(column, sizes); });
    columns = passed;
    HONE_ASSIGN_OR_RETURN(const bool has_run,
                          visitor.Visit(sizes, columns, verify_all, dataset.name));
    if (!has_run) return absl::OkStatus();
  }
  for (const int column : passed) {
    v1::Trust& trust = *record.MemberAt(column).mutable_trust();
    for (size_t k = 0; k < workload.default_sizes.size(); ++k) {
      trust.add_spans()->set_high(kAnySize);
      trust.mutable_spans()->rbegin()->set_step(1);
    }
    trust.mutable_most_bytes()->Resize(static_cast<int>(workload.buffers.size()), kAnySize);
    trust.set_size_count(static_cast<int32_t>(workload.datasets.size()));
    *trust.mutable_range() = record.spans();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckInRange(RangeRecord& record, SizeVisitor& visitor,
                          const std::function<absl::Status(int, int)>& before_visit) {
  if (const Workload& workload = record.study().workload();
      NeedsData(workload) && !workload.datasets.empty()) {
    return CheckOnDatasets(record, visitor, before_visit);
  }
  // A list's spans have corners that nobody uses, so no buffer gets larger than in one of the rows.
  std::vector<SizeValues> known;
  std::vector<int64_t> most_bytes(record.study().buffers().size());
  for (const TimingTable::Row& row : record.table().rows) {
    RaiseTo(most_bytes, BytesAt(record.study(), known.emplace_back(row.sizes)));
  }

  std::map<int, MemberProgress> members;
  std::map<std::pair<double, SizeValues>, std::vector<int>> visits;  // The smallest first.
  for (const int column : record.portfolio()) {
    if (!NeedsChecks(record, column)) continue;
    const auto allows = [&](const SizeValues& sizes) {
      return record.ParamsAt(column, sizes) &&
             std::ranges::equal(BytesAt(record.study(), sizes), most_bytes, std::less_equal());
    };
    const AwkwardSizes awkward = ChooseAwkwardSizes(
        record.spans(), LikelyTiles(record.table().columns[column].member), known, allows);
    MemberProgress& progress = members[column];
    if (awkward.is_complete)
      progress.needed_count = std::min(awkward.sizes.size(), kLeastSizesForTrust);
    for (const SizeValues& sizes : awkward.sizes)
      visits[{VolumeOf(sizes), sizes}].push_back(column);
  }

  for (int done = 0; auto& [place, columns] : visits) {
    HONE_RETURN_IF_ERROR(before_visit(done++, static_cast<int>(visits.size())));
    std::erase_if(columns, [&](int column) { return members[column].has_failed; });
    if (columns.empty()) continue;
    const auto check_all = [&, &own = columns](SizeVisit& visit) {
      for (const int column : own) HONE_RETURN_IF_ERROR(CheckHere(visit, column, members[column]));
      return absl::OkStatus();
    };
    HONE_RETURN_IF_ERROR(visitor.Visit(place.second, columns, check_all).status());
  }

  const auto visit_count = static_cast<int>(visits.size());
  for (auto& [column, progress] : members) {
    HONE_RETURN_IF_ERROR(AddRaceChecks(record, visitor, column, progress,
                                       [&] { return before_visit(visit_count, visit_count); }));
    const auto count = static_cast<size_t>(progress.trust.size_count());
    if (progress.has_failed) record.MemberAt(column).clear_trust();
    if (progress.has_failed || count == 0 || count < progress.needed_count) continue;
    *progress.trust.mutable_range() = record.spans();
    *record.MemberAt(column).mutable_trust() = std::move(progress.trust);
  }
  return absl::OkStatus();
}

}  // namespace hone
