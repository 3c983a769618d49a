#include "daemon/store/winner_index.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/digest.h"
#include "core/workload/device_identity.h"
#include "daemon/store/query.h"
#include "daemon/store/rows.h"

namespace hone {
namespace {

constexpr size_t kMostGroups = 1024;

float Doublings(int64_t size) {
  return static_cast<float>(std::log2(static_cast<double>(size) + 1));
}

}  // namespace

void WinnerIndex::CatchUp(SqlConnection& db, const Study& study, SiblingGroup& group) {
  const int64_t last = OneInteger(Query(db, "SELECT ifnull(max(id), 0) FROM promotions"));
  if (last == group.last_promotion) return;

  // CROSS JOIN fixes the order of the loops: the first time from the workload's studies, and later
  // from the new promotions.
  const char* const sql =
      group.last_promotion == 0
          ? "SELECT studies.id, key, sizes FROM studies CROSS JOIN promotions ON study_id = "
            "studies.id WHERE promotions.id > ? AND workload_name = ? AND basis = ? AND cache_mode "
            "= ? AND objective = ? AND device_id = ?"
          : "SELECT studies.id, key, sizes FROM promotions CROSS JOIN studies ON study_id = "
            "studies.id WHERE promotions.id > ? AND workload_name = ? AND basis = ? AND cache_mode "
            "= ? AND objective = ? AND device_id = ?";
  const std::optional<int64_t> device_row = FindDeviceRow(db, study.device());
  SQLite::Statement& row =
      Query(db, sql, group.last_promotion, study.workload().name, study.workload().basis,
            study.cache_mode(), study.objective(), device_row);
  while (row.executeStep()) {
    if (!group.rows.insert(row.getColumn(0).getInt64()).second) continue;
    const Sizes sizes = nlohmann::json::parse(row.getColumn(2).getString());
    if (sizes.size() != study.sizes().size()) continue;
    group.keys.push_back(row.getColumn(1).getString());
    for (const auto& [name, value] : sizes) {
      group.sizes.push_back(value);
      group.doublings.push_back(Doublings(value));
    }
  }
  group.last_promotion = last;
}

std::vector<Neighbor> WinnerIndex::Nearest(SqlConnection& db, const Study& study, size_t limit) {
  if (groups_.size() > kMostGroups) groups_.clear();
  SiblingGroup& group =
      groups_[Digester()
                  .Add(study.workload().basis, study.cache_mode(), study.objective(),
                       study.device().name(), study.device().platform(),
                       study.device().driver_version(), VariantOf(study.device()))
                  .Finish()];
  CatchUp(db, study, group);

  std::vector<float> here;
  for (const auto& [name, value] : study.sizes()) here.push_back(Doublings(value));
  std::vector<std::pair<float, size_t>> ranked(group.keys.size());
  for (size_t k = 0; k < ranked.size(); ++k) {
    ranked[k].second = k;
    for (size_t d = 0; d < here.size(); ++d) {
      ranked[k].first += std::abs(group.doublings[k * here.size() + d] - here[d]);
    }
  }
  const auto end = ranked.begin() + static_cast<ptrdiff_t>(std::min(limit + 1, ranked.size()));
  std::ranges::partial_sort(ranked, end);

  std::vector<Neighbor> nearest;
  for (const auto& [distance, k] : std::ranges::subrange(ranked.begin(), end)) {
    Neighbor neighbor{group.keys[k], study.sizes()};
    size_t position = k * here.size();
    for (auto& [name, value] : neighbor.sizes) value = group.sizes[position++];
    if (neighbor.sizes != study.sizes() && nearest.size() < limit) {
      nearest.push_back(std::move(neighbor));
    }
  }
  return nearest;
}

}  // namespace hone
