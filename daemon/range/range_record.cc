#include "daemon/range/range_record.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"
#include "core/range/selector_training.h"

namespace hone {
namespace {

// Columns that are only available cost little, so the table may hold more than it can store.
constexpr size_t kMostAvailableColumns = 3 * kMostColumns;

}  // namespace

RangeRecord::RangeRecord(const Study& study, RangeStore store, int keep, uint64_t seed)
    : study_(study),
      store_(store),
      search_([this](const Member& member,
                     const SizeValues& sizes) { return Bind(member)->SlotsAt(sizes).has_value(); },
              keep, seed) {}

const BoundMember* RangeRecord::Bind(const Member& member) {
  const auto [entry, is_new] = bound_.try_emplace(member);
  if (is_new) entry->second = BoundMember::Create(study_.workload(), study_.device(), member);
  return entry->second ? &*entry->second : nullptr;
}

absl::Status RangeRecord::Load(size_t new_row_count, bool retry_failed) {
  HONE_ASSIGN_OR_RETURN(const v1::RangeTimings timings, store_.Timings(study_));
  spans_ = timings.spans();
  std::vector<int> kept(timings.rows_size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater(), [&](int k) { return timings.rows(k).weight(); });
  kept.resize(std::min(kept.size(), kMostRows - new_row_count));
  std::map<int, int> rows;  // By their stored positions.
  for (const int k : kept) {
    const v1::TimedSizes& row = timings.rows(k);
    const SizeValues values(row.values().begin(), row.values().end());
    AddRow({values, row.weight()}, row.is_wanted());
    rows[k] = *search_.FindRow(values);
  }
  for (const v1::TimedMember& column : timings.columns()) LoadColumn(column, rows, retry_failed);

  // The portfolio's own members also have the variants that exact checks have verified since.
  HONE_ASSIGN_OR_RETURN(const std::optional<ServedPortfolio> served, store_.Portfolio(study_));
  if (!served) return absl::OkStatus();
  for (const v1::Member& message : served->message().members()) {
    const std::optional<Member> member = MemberOf(study_.workload(), message);
    const std::optional<int> column = member ? AddColumn(*member) : std::nullopt;
    if (!column) continue;
    members_[*column] = message;
    members_[*column].clear_failure();  // The store marks it again.
    portfolio_.push_back(*column);
  }
  return absl::OkStatus();
}

void RangeRecord::LoadColumn(const v1::TimedMember& stored, const std::map<int, int>& rows,
                             bool retry_failed) {
  const std::optional<Member> member = MemberOf(study_.workload(), stored.member());
  const std::optional<int> column = member ? AddColumn(*member) : std::nullopt;
  if (!column) return;
  *MemberAt(*column).mutable_variants() = stored.member().variants();
  for (int k = 0; k < stored.rows_size(); ++k) {
    const auto row = rows.find(stored.rows(k));
    const bool has_failed = stored.scores(k) == 0;
    if (row == rows.end() || !table().columns[*column].cells[row->second].is_open() ||
        (has_failed && retry_failed)) {
      continue;
    }
    search_.Record(row->second, *column,
                   has_failed ? std::nullopt : std::optional<double>(stored.scores(k)));
  }
  if (stored.is_barred() && !retry_failed) search_.Bar(*column);
}

void RangeRecord::AddRow(const WeightedSizes& row, bool is_wanted) {
  hone::Widen(spans_, row.values);
  const std::optional<int> known = search_.FindRow(row.values);
  if (!known && table().rows.size() >= kMostRows) return;
  const bool is_skipped = known && table().rows[*known].weight == 0;
  const int position = search_.SetRow(row.values, is_skipped ? 0 : row.weight);
  weights_.resize(table().rows.size());
  weights_[position] = row.weight;
  if (is_wanted) wanted_rows_.insert(position);
}

std::optional<int> RangeRecord::AddColumn(const Member& member) {
  if (!bound_.contains(member) && bound_.size() >= kMostAvailableColumns) return std::nullopt;
  return Bind(member) != nullptr ? std::optional(search_.AddColumn(member)) : std::nullopt;
}

std::optional<Params> RangeRecord::ParamsAt(int column, const SizeValues& sizes) {
  const BoundMember& bound = *Bind(table().columns[column].member);
  const std::optional<expr::List> slots = bound.SlotsAt(sizes);
  return slots ? std::optional(bound.ParamsIn(*slots)) : std::nullopt;
}

std::optional<Candidate> RangeRecord::CandidateIn(const Study& study, int column) {
  const std::optional<Params> params = ParamsAt(column, ValuesOf(study.sizes()));
  const int strategy = table().columns[column].member.strategy;
  return params ? study.Find(study.workload().strategies[strategy].key, *params) : std::nullopt;
}

v1::Member& RangeRecord::MemberAt(int column) {
  const auto [entry, is_new] = members_.try_emplace(column);
  if (is_new) entry->second = Describe(study_.workload(), table().columns[column].member);
  return entry->second;
}

v1::RangeTimings RangeRecord::Timings() const {
  v1::RangeTimings timings;
  *timings.mutable_spans() = spans_;
  for (int k = 0; k < std::ssize(table().rows); ++k) {
    v1::TimedSizes& row = *timings.add_rows();
    row.mutable_values()->Assign(table().rows[k].sizes.begin(), table().rows[k].sizes.end());
    row.set_weight(weights_[k]);
    row.set_is_wanted(wanted_rows_.contains(k));
  }
  std::vector<int> columns(table().columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::erase_if(columns, [&](int k) { return table().columns[k].result_count == 0; });
  if (columns.size() > kMostColumns) {
    std::ranges::stable_sort(columns, std::greater(),
                             [&](int k) { return table().columns[k].result_count; });
    columns.resize(kMostColumns);
  }
  for (const int k : columns) {
    const TimingTable::Column& own = table().columns[k];
    v1::TimedMember& column = *timings.add_columns();
    *column.mutable_member() = Describe(study_.workload(), own.member);
    if (IsVerified(k)) *column.mutable_member()->mutable_variants() = members_.at(k).variants();
    column.set_is_barred(search_.IsBarred(k));
    for (int row = 0; row < std::ssize(own.cells); ++row) {
      if (!own.cells[row].has_result()) continue;
      column.add_rows(row);
      column.add_scores(own.cells[row].score);
    }
  }
  return timings;
}

absl::Status RangeRecord::Save() { return store_.Save(study_, Timings()); }

absl::Status RangeRecord::Publish(const std::vector<int>& portfolio) {
  v1::Portfolio message;
  message.set_workload_id(study_.workload().id);
  *message.mutable_spans() = spans_;
  message.set_keep(search_.keep());
  for (const int column : portfolio) *message.add_members() = MemberAt(column);
  *message.mutable_selector() =
      Describe(TrainSelector(search_, portfolio, study_.device().compute_units()));
  portfolio_ = portfolio;
  return store_.Save(study_, Timings(), &message);
}

}  // namespace hone
