#include "daemon/range/candidate_pool.h"

#include <algorithm>

#include "core/base/status.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kRowsAskedForWinners = 8;
constexpr int kDrawsOfAStrategy = 12;
constexpr int kChangesOfTheBest = 32;

// Draws a row by its weight, and gives its study, or null.
std::shared_ptr<const Study> DrawStudy(const RangeRecord& record, const SizeVisitor& visitor,
                                       Listing listing, Rng& rng) {
  std::vector<double> weights;
  for (const TimingTable::Row& row : record.table().rows) weights.push_back(row.weight + 1e-9);
  const size_t row = std::discrete_distribution<size_t>(weights.begin(), weights.end())(rng);
  return visitor.StudyAt(record.table().rows[row].sizes, listing).value_or(nullptr);
}

void AddChangesOfTheBest(RangeRecord& record, const Study& study, Rng& rng) {
  const SizeValues sizes = ValuesOf(study.sizes());
  const int row = *record.search().FindRow(sizes);
  std::optional<int> best;
  float least_loss = TimingTable::kWorstLoss;
  for (int column = 0; column < std::ssize(record.table().columns); ++column) {
    if (record.table().columns[column].result_count == 0 || record.search().IsBarred(column))
      continue;
    const float loss = record.search().ExpectedLoss(row, column);
    if (loss < least_loss) std::tie(best, least_loss) = std::pair(column, loss);
  }
  if (!best) return;
  const int strategy = record.table().columns[*best].member.strategy;
  const Space& space = study.spaces()[strategy];
  const std::optional<SpaceChoice> choice = space.Find(*record.ParamsAt(*best, sizes));
  for (int k = 0; k < kChangesOfTheBest && choice && !choice->empty(); ++k) {
    SpaceChoice changed = *choice;
    // Constraints often tie two parameters together, so half of the changes are to two.
    for (int count = 0; count <= k % 2; ++count) {
      const size_t parameter = rng() % changed.size();
      changed[parameter] =
          static_cast<uint32_t>(rng() % space.parameters()[parameter].values.size());
    }
    if (space.Contains(changed)) record.AddColumn(MemberOf(study, {strategy, changed}));
  }
}

}  // namespace

absl::StatusOr<std::vector<int>> AddKnownCandidates(RangeRecord& record, const SizeVisitor& visitor,
                                                    ResultStore& store, Rng& rng) {
  std::set<int> columns;
  const auto add = [&](const Study& study, const Candidate& candidate) {
    if (const auto column = record.AddColumn(MemberOf(study, candidate))) columns.insert(*column);
  };
  for (int k = 0; k < kRowsAskedForWinners; ++k) {
    const std::shared_ptr<const Study> study = DrawStudy(record, visitor, Listing::kFirstOnly, rng);
    if (study == nullptr) continue;
    if (columns.empty()) add(*study, study->default_candidate());
    HONE_ASSIGN_OR_RETURN(std::vector<Neighbor> neighbors, store.Neighbors(*study, 1));
    neighbors.push_back({study->key(), study->sizes()});
    for (const Neighbor& neighbor : neighbors) {
      HONE_ASSIGN_OR_RETURN(const auto winner, WinnerOfNeighbor(store, *study, neighbor));
      if (winner) add(*study, winner->candidate);
    }
  }
  return std::vector(columns.begin(), columns.end());
}

void AddNewCandidates(RangeRecord& record, const SizeVisitor& visitor, int row_count, Rng& rng) {
  for (int k = 0; k < row_count; ++k) {
    const std::shared_ptr<const Study> study = DrawStudy(record, visitor, Listing::kWhole, rng);
    for (int strategy = 0; study != nullptr && strategy < std::ssize(study->spaces()); ++strategy) {
      const Space& space = study->spaces()[strategy];
      const bool is_small = space.listed() && space.size() <= 4 * kDrawsOfAStrategy;
      for (int draw = 0; draw < (is_small ? space.size() : kDrawsOfAStrategy); ++draw) {
        record.AddColumn(
            MemberOf(*study, {strategy, is_small ? space.At(draw) : space.Sample(rng)}));
      }
    }
    if (study != nullptr) AddChangesOfTheBest(record, *study, rng);
  }
}

}  // namespace hone
