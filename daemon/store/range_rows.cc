#include "daemon/store/range_rows.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/range/bound_member.h"
#include "core/workload/describe.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

// Marks the members that a row of "trials JOIN studies" has failed, and says whether any was
// unmarked.
bool MarkFailure(SQLite::Statement& row, const std::string& workload_name,
                 v1::Portfolio& portfolio) {
  const StoredTrial failed = ReadTrial(row);
  const Params params = failed.params();
  bool is_new = false;
  for (v1::Member& member : *portfolio.mutable_members()) {
    if (!member.failure().empty() || !IsTrialOf(member, failed.strategy_key, params)) continue;
    const Sizes sizes = nlohmann::json::parse(row.getColumn("sizes").getString());
    member.set_failure(absl::StrCat(StatusText(failed.trial.status()), " at ",
                                    absl::StrJoin(sizes, " ", absl::PairFormatter("=")), ": ",
                                    FirstLine(failed.trial.detail()), " (",
                                    TryCommandText(workload_name, failed.trial.id()), ")"));
    member.clear_trust();
    is_new = true;
  }
  return is_new;
}

}  // namespace

void WriteRange(SqlConnection& db, const v1::ArchivedRange& range) {
  const int64_t device_row = WriteDevice(db, range.device());
  Execute(db, "REPLACE INTO ranges VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", range.workload_name(),
          range.workload_id(), range.basis(), device_row, range.cache_mode(), range.objective(),
          range.has_portfolio() ? std::optional(range.portfolio()) : std::nullopt, range.timings());
}

std::optional<v1::Portfolio> ReadRivalPortfolio(SqlConnection& db, const v1::ArchivedRange& range) {
  return First<v1::Portfolio>(
      db,
      "SELECT portfolio FROM ranges WHERE workload_id = ? AND basis = ? AND device_id = ? AND "
      "cache_mode = ? AND objective = ? AND portfolio NOT NULL",
      range.workload_id(), range.basis(), FindDeviceRow(db, range.device()), range.cache_mode(),
      range.objective());
}

bool HasRival(SqlConnection& db, const v1::ArchivedRange& range) {
  return First<int64_t>(
             db,
             "SELECT id FROM ranges WHERE workload_id = ? AND basis = ? AND device_id = ? "
             "AND cache_mode = ? AND objective = ?",
             range.workload_id(), range.basis(), FindDeviceRow(db, range.device()),
             range.cache_mode(), range.objective())
      .has_value();
}

std::vector<v1::ArchivedRange> ReadRanges(SqlConnection& db, const std::string& workload_name) {
  std::vector<v1::ArchivedRange> ranges;
  SQLite::Statement& row = Query(db,
                                 "SELECT * FROM ranges JOIN devices ON devices.id = device_id "
                                 "WHERE workload_name = ? ORDER BY ranges.id",
                                 workload_name);
  while (row.executeStep()) {
    v1::ArchivedRange& range = ranges.emplace_back();
    range.set_workload_name(workload_name);
    range.set_workload_id(row.getColumn("workload_id").getString());
    range.set_basis(row.getColumn("basis").getString());
    *range.mutable_device() = ParseColumn<v1::Device>(row.getColumn("device"));
    range.set_cache_mode(static_cast<v1::CacheMode>(row.getColumn("cache_mode").getInt()));
    range.set_objective(static_cast<v1::Objective>(row.getColumn("objective").getInt()));
    if (!row.getColumn("portfolio").isNull()) {
      *range.mutable_portfolio() = ParseColumn<v1::Portfolio>(row.getColumn("portfolio"));
    }
    *range.mutable_timings() = ParseColumn<v1::RangeTimings>(row.getColumn("timings"));
  }
  return ranges;
}

bool MarkFailedMembers(SqlConnection& db, const std::string& workload_name,
                       std::optional<int64_t> study_row) {
  bool has_marked = false;
  for (const int64_t id :
       All<int64_t>(db, "SELECT id FROM ranges WHERE workload_name = ? AND portfolio NOT NULL",
                    workload_name)) {
    v1::Portfolio portfolio =
        *First<v1::Portfolio>(db, "SELECT portfolio FROM ranges WHERE id = ?", id);
    SQLite::Statement& row =
        Query(db,
              "SELECT trials.*, sizes FROM ranges CROSS JOIN studies USING (workload_name, basis, "
              "device_id) CROSS JOIN trials ON study_id = studies.id WHERE ranges.id = ? AND "
              "studies.id BETWEEN ? AND ? AND status > 1",
              id, study_row.value_or(0), study_row.value_or(INT64_MAX));
    bool has_changed = false;
    while (row.executeStep())
      has_changed = MarkFailure(row, workload_name, portfolio) || has_changed;
    if (has_changed) Execute(db, "UPDATE ranges SET portfolio = ? WHERE id = ?", portfolio, id);
    has_marked = has_marked || has_changed;
  }
  return has_marked;
}

void DeleteRanges(SqlConnection& db, const std::string& name, const Versions& kept,
                  bool keep_newest) {
  nlohmann::json ids = nlohmann::json::array();
  nlohmann::json bases = nlohmann::json::array();
  for (const std::shared_ptr<const Workload>& version : kept) {
    ids.push_back(version->id);
    if (keep_newest) bases.push_back(version->basis);
  }
  Execute(db,
          "DELETE FROM ranges WHERE workload_name = ? AND workload_id NOT IN (SELECT value FROM "
          "json_each(?)) AND id NOT IN (SELECT max(id) FROM ranges WHERE basis IN (SELECT value "
          "FROM json_each(?)) GROUP BY basis, device_id, cache_mode, objective)",
          name, ids.dump(), bases.dump());
}

}  // namespace hone
