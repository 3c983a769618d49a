#include "daemon/store/ranges.h"

#include <cmath>

#include "core/base/status.h"
#include "core/range/range_search.h"
#include "daemon/store/range_rows.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

// Runs a query whose parameters identify the study's range.
template <typename T>
std::optional<T> ReadOfRange(SqlConnection& db, const char* sql, const Study& study) {
  const std::optional<int64_t> device_row = FindDeviceRow(db, study.device());
  return First<T>(db, sql, study.workload().basis, device_row, study.cache_mode(),
                  study.objective(), study.workload().id);
}

std::optional<v1::Portfolio> ReadOwnPortfolio(SqlConnection& db, const Study& study) {
  return ReadOfRange<v1::Portfolio>(
      db,
      "SELECT portfolio FROM ranges WHERE basis = ? AND device_id = ? AND cache_mode = ? AND "
      "objective = ? AND workload_id = ? AND portfolio NOT NULL",
      study);
}

bool IsSameMember(const v1::Member& a, const v1::Member& b) {
  return IsTrialOf(a, b.strategy_key(), {b.params().begin(), b.params().end()});
}

}  // namespace

absl::Status CheckTimings(const v1::RangeTimings& timings) {
  const auto is_row = [&](const v1::TimedSizes& row) {
    return row.weight() >= 0 && row.weight() <= 1e30 &&
           Holds(timings.spans(), {row.values().data(), static_cast<size_t>(row.values_size())});
  };
  const auto is_column = [&](const v1::TimedMember& column) {
    return column.rows_size() == column.scores_size() &&
           column.rows_size() <= timings.rows_size() &&
           column.member().variants_size() <= kMostVariants &&
           std::ranges::all_of(column.rows(),
                               [&](int k) { return k >= 0 && k < timings.rows_size(); }) &&
           std::ranges::all_of(column.scores(), [](float x) { return x >= 0 && std::isfinite(x); });
  };
  if (timings.rows_size() > kMostRows || timings.columns_size() > kMostColumns) {
    return Invalid("a range may hold ", kMostRows, " sizes and ", kMostColumns, " candidates");
  }
  const bool is_valid = AreValid(timings.spans(), timings.spans_size()) &&
                        std::ranges::all_of(timings.rows(), is_row) &&
                        std::ranges::all_of(timings.columns(), is_column);
  return is_valid ? absl::OkStatus() : Invalid("a range's timings are not valid");
}

absl::StatusOr<std::optional<ServedPortfolio>> RangeStore::Portfolio(const Study& study) {
  const auto read = [&](SqlConnection& db) {
    return ReadOfRange<v1::Portfolio>(
        db,
        "SELECT portfolio FROM ranges WHERE id = (SELECT id FROM ranges WHERE basis = ? AND "
        "device_id = ? AND cache_mode = ? AND objective = ? AND portfolio NOT NULL "
        "ORDER BY workload_id = ? DESC, id DESC LIMIT 1)",
        study);
  };
  HONE_ASSIGN_OR_RETURN(std::optional<v1::Portfolio> stored, database_.Read(read));
  if (!stored || !HasRanges(study)) return std::nullopt;
  // A portfolio only speeds things up, so one that is not valid must not stop any query.
  auto served = ServedPortfolio::Create(study.workload(), study.device(), *std::move(stored));
  return served.ok() ? std::optional(*std::move(served)) : std::nullopt;
}

absl::StatusOr<v1::RangeTimings> RangeStore::Timings(const Study& study) {
  return database_.Read([&](SqlConnection& db) {
    const std::optional<v1::RangeTimings> stored = ReadOfRange<v1::RangeTimings>(
        db,
        "SELECT timings FROM ranges WHERE id = (SELECT id FROM ranges WHERE basis = ? AND "
        "device_id = ? AND cache_mode = ? AND objective = ? "
        "ORDER BY workload_id = ? DESC, id DESC LIMIT 1)",
        study);
    const bool is_usable =
        stored && AreValid(stored->spans(), study.sizes().size()) && CheckTimings(*stored).ok();
    return is_usable ? *stored : v1::RangeTimings();
  });
}

absl::StatusOr<std::vector<v1::ArchivedRange>> RangeStore::All(const std::string& workload_name) {
  return database_.Read([&](SqlConnection& db) { return ReadRanges(db, workload_name); });
}

absl::Status RangeStore::Save(const Study& study, const v1::RangeTimings& timings,
                              const v1::Portfolio* portfolio) {
  v1::ArchivedRange range;
  range.set_workload_name(study.workload().name);
  range.set_workload_id(study.workload().id);
  range.set_basis(study.workload().basis);
  *range.mutable_device() = study.device();
  range.set_cache_mode(study.cache_mode());
  range.set_objective(study.objective());
  *range.mutable_timings() = timings;
  HONE_RETURN_IF_ERROR(database_.Write([&](SqlConnection& db) {
    const std::optional<v1::Portfolio> earlier = ReadOwnPortfolio(db, study);
    if (portfolio != nullptr || earlier)
      *range.mutable_portfolio() = portfolio ? *portfolio : *earlier;
    // A failure stays on record after its trial has been deleted.
    for (int k = 0; portfolio != nullptr && earlier && k < portfolio->members_size(); ++k) {
      v1::Member& member = *range.mutable_portfolio()->mutable_members(k);
      for (const v1::Member& before : earlier->members()) {
        if (before.failure().empty() || !IsSameMember(before, member)) continue;
        member.set_failure(before.failure());
        member.clear_trust();
      }
    }
    WriteRange(db, range);
    if (portfolio != nullptr) MarkFailedMembers(db, study.workload().name);
  }));
  if (portfolio != nullptr) database_.changes().Note(Changes::WinnersOf(study.workload().name));
  return absl::OkStatus();
}

absl::Status RangeStore::SaveVariant(const Study& study, const v1::Member& member,
                                     const v1::VerifiedVariant& variant) {
  return database_.Write([&](SqlConnection& db) {
    std::optional<v1::Portfolio> portfolio = ReadOwnPortfolio(db, study);
    if (!portfolio) return;
    for (v1::Member& own : *portfolio->mutable_members()) {
      if (!IsSameMember(own, member)) continue;
      const auto* known = FindVariant(own, {variant.params().begin(), variant.params().end()});
      for (v1::VerifiedVariant& each : *own.mutable_variants()) {
        if (&each == known) each = variant;
      }
      if (known == nullptr && own.variants_size() < kMostVariants) *own.add_variants() = variant;
    }
    const std::optional<int64_t> device_row = FindDeviceRow(db, study.device());
    Execute(db,
            "UPDATE ranges SET portfolio = ? WHERE basis = ? AND device_id = ? AND cache_mode = ? "
            "AND objective = ? AND workload_id = ?",
            *portfolio, study.workload().basis, device_row, study.cache_mode(), study.objective(),
            study.workload().id);
  });
}

}  // namespace hone
