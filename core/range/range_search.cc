#include "core/range/range_search.h"

#include <algorithm>
#include <numeric>

#include "core/range/portfolio.h"

namespace hone {
namespace {

// Proposals are judged at this many rows.
constexpr size_t kRowsOfAProposal = 32;
// A visit that explores takes this many cells on average, and at most twice as many.
constexpr int kCellsOfAVisit = 12;
// In a new row, the first cells go to this many of the portfolio's members.
constexpr size_t kMembersInANewRow = 3;
// A cell is worth measuring if it may come this close to the loss that it has to beat. For
// training, at least kLeastHopefulTrees must say so.
constexpr float kExploringMargin = 0.2;
constexpr float kTrainingMargin = 0.3;
constexpr int kLeastHopefulTrees = 3;
// Every fourth proposal is random, so that the forest learns of regions that it underrates.
constexpr int kRandomProposalPeriod = 4;
// A predicted loss counts as a little worse than it is, and more so in a column with few results.
constexpr float kDoubt = 0.02;
constexpr float kDoubtAfterOneResult = 0.2;
// Losses well below this count for little in a portfolio, since a selector cannot predict them.
constexpr float kSmallLoss = 0.2;

float Mean(const LossForest::Predictions& predictions) {
  return std::reduce(predictions.begin(), predictions.end()) / LossForest::kTreeCount;
}

// Keeps the `count` items with the largest numbers, and gives them in that order.
std::vector<int> Largest(std::vector<std::pair<double, int>> ranked, size_t count) {
  std::ranges::sort(ranked, std::greater());
  std::vector<int> items;
  for (size_t k = 0; k < std::min(count, ranked.size()); ++k) items.push_back(ranked[k].second);
  return items;
}

}  // namespace

Cell RangeSearch::NewCell(const Member& member, const SizeValues& sizes) const {
  return {is_valid_(member, sizes) ? Cell::State::kUnmeasured : Cell::State::kInvalid};
}

int RangeSearch::SetRow(const SizeValues& sizes, double weight) {
  const auto [entry, is_new] = rows_by_sizes_.try_emplace(sizes, table_.rows.size());
  if (is_new) {
    forest_.reset();
    table_.rows.push_back({sizes});
    for (TimingTable::Column& column : table_.columns) {
      column.cells.push_back(NewCell(column.member, sizes));
    }
  }
  table_.rows[entry->second].weight = weight;
  return entry->second;
}

std::optional<int> RangeSearch::FindRow(const SizeValues& sizes) const {
  const auto found = rows_by_sizes_.find(sizes);
  return found == rows_by_sizes_.end() ? std::nullopt : std::optional(found->second);
}

int RangeSearch::AddColumn(const Member& member) {
  const auto [entry, is_new] = columns_by_member_.try_emplace(member, table_.columns.size());
  if (is_new) {
    TimingTable::Column& column = table_.columns.emplace_back(TimingTable::Column{member});
    for (const TimingTable::Row& row : table_.rows) {
      column.cells.push_back(NewCell(member, row.sizes));
    }
    stages_.push_back(Stage::kAvailable);
  }
  return entry->second;
}

void RangeSearch::Record(int row, int column, std::optional<double> score) {
  forest_.reset();
  MarkBuilt(column);
  Cell& cell = table_.columns[column].cells[row];
  const bool had_result = cell.has_result();
  table_.columns[column].result_count += had_result ? 0 : 1;
  cell = {score ? Cell::State::kMeasured : Cell::State::kFailed,
          static_cast<float>(score ? std::clamp(*score, 1e-30, 1e30) : 0)};
  float& best = table_.rows[row].best;
  if (had_result) {
    best = HUGE_VALF;
    for (const TimingTable::Column& each : table_.columns) {
      if (each.cells[row].is_measured()) best = std::min(best, each.cells[row].score);
    }
  } else if (score) {
    best = std::min(best, cell.score);
  }
}

LossForest& RangeSearch::Forest() {
  if (!forest_) {
    forest_.emplace(table_, rng_);
    expected_losses_.clear();
  }
  return *forest_;
}

float RangeSearch::ExpectedLoss(int row, int column) {
  const Cell& cell = table_.columns[column].cells[row];
  if (cell.has_result()) return table_.Loss(row, column);
  if (!cell.is_open()) return kInvalidLoss;
  LossForest& forest = Forest();
  float& loss = expected_losses_.try_emplace(column, table_.rows.size(), -1).first->second[row];
  if (loss < 0) loss = Mean(forest.Predict(row, column));
  return loss;
}

float RangeSearch::LeastLoss(int row, const std::vector<int>& columns) {
  float least = TimingTable::kWorstLoss;
  for (const int column : columns) least = std::min(least, ExpectedLoss(row, column));
  return least;
}

float RangeSearch::ExpectedGain(int row, int column, float bar) {
  const Cell& cell = table_.columns[column].cells[row];
  if (!cell.is_open()) return std::max(0.0f, bar - ExpectedLoss(row, column));
  LossForest::Predictions gains = Forest().Predict(row, column);
  const float mean = Mean(gains);
  for (float& gain : gains) gain = std::max(0.0f, bar - gain);
  // The last term ranks the cells that no tree expects to gain.
  return Mean(gains) + 1e-3f * std::exp2(-mean);
}

std::vector<int> RangeSearch::DrawRows(size_t count, bool measured) {
  std::vector<std::pair<double, int>> keys;
  for (int k = 0; k < std::ssize(table_.rows); ++k) {
    const TimingTable::Row& row = table_.rows[k];
    if (row.weight <= 0 || row.is_measured() != measured) continue;
    keys.emplace_back(-std::exponential_distribution(row.weight)(rng_), k);
  }
  return Largest(std::move(keys), count);
}

std::vector<int> RangeSearch::DistantRows(size_t count) {
  std::vector<int> left = DrawRows(table_.rows.size(), /*measured=*/false);
  std::vector<float> nearest(table_.rows.size(), 1e3);
  const auto approach = [&](int from) {
    for (const int row : left) {
      nearest[row] =
          std::min(nearest[row], DoublingsBetween(table_.rows[row].sizes, table_.rows[from].sizes));
    }
  };
  for (const int row : DrawRows(table_.rows.size(), /*measured=*/true)) approach(row);
  // The best of a few draws is far from the others, but is seldom an outlier that hardly matters.
  constexpr ptrdiff_t kDraws = 4;
  std::vector<int> picked;
  while (picked.size() < count && !left.empty()) {
    const auto end = left.begin() + std::min(kDraws, std::ssize(left));
    const auto farthest =
        std::ranges::max_element(left.begin(), end, {}, [&](int row) { return nearest[row]; });
    picked.push_back(*farthest);
    std::iter_swap(left.begin(), farthest);
    std::rotate(left.begin() + 1, end, left.end());
    left.erase(left.begin());
    approach(picked.back());
  }
  return picked;
}

std::vector<int> RangeSearch::Portfolio(double least_gain) {
  std::vector<int> rows;
  std::vector<double> weights;
  for (int row = 0; row < std::ssize(table_.rows); ++row) {
    if (table_.rows[row].weight <= 0) continue;
    rows.push_back(row);
    weights.push_back(table_.rows[row].weight);
  }
  std::vector<int> columns;
  std::vector<std::vector<float>> losses;
  for (int column = 0; column < std::ssize(table_.columns); ++column) {
    const std::vector<Cell>& cells = table_.columns[column].cells;
    if (IsBarred(column) || std::ranges::none_of(cells, &Cell::is_measured)) continue;
    columns.push_back(column);
    std::vector<float>& own = losses.emplace_back();
    const float doubt =
        kDoubt + kDoubtAfterOneResult / static_cast<float>(table_.columns[column].result_count);
    for (const int row : rows) {
      // Where it has failed, a member is of no more use than where it is not valid.
      const float loss = cells[row].state == Cell::State::kFailed
                             ? kInvalidLoss
                             : ExpectedLoss(row, column) + (cells[row].is_open() ? doubt : 0);
      own.push_back(loss == kInvalidLoss ? loss : loss * loss / (loss + kSmallLoss));
    }
  }
  std::vector<int> portfolio = PickPortfolio(losses, weights, keep_, least_gain);
  for (int& picked : portfolio) picked = columns[picked];
  return portfolio;
}

double RangeSearch::MeanLoss(const std::vector<int>& portfolio) {
  double total = 0, weight = 0;
  for (const int row : DrawRows(table_.rows.size(), /*measured=*/true)) {
    total += table_.rows[row].weight * LeastLoss(row, portfolio);
    weight += table_.rows[row].weight;
  }
  return weight > 0 ? total / weight : TimingTable::kWorstLoss;
}

std::vector<int> RangeSearch::Propose(int count) {
  std::map<int, std::vector<int>> available;  // By strategy.
  for (int column = 0; column < std::ssize(stages_); ++column) {
    const TimingTable::Column& own = table_.columns[column];
    if (stages_[column] == Stage::kAvailable && std::ranges::any_of(own.cells, &Cell::is_open)) {
      available[own.member.strategy].push_back(column);
    }
  }
  if (count <= 0 || available.empty()) return {};

  const std::vector<int> portfolio = Portfolio();
  std::vector<int> rows = DrawRows(kRowsOfAProposal, /*measured=*/true);
  if (!rows.empty()) {
    std::ranges::copy(DrawRows(kRowsOfAProposal - rows.size(), /*measured=*/false),
                      std::back_inserter(rows));
  }
  std::vector<float> bars;
  for (const int row : rows) bars.push_back(LeastLoss(row, portfolio) + kExploringMargin);
  std::map<int, std::vector<float>> gains;
  for (auto& [strategy, columns] : available) {
    std::ranges::shuffle(columns, rng_);
    for (const int column : columns) {
      for (size_t k = 0; k < rows.size(); ++k) {
        gains[column].push_back(ExpectedGain(rows[k], column, bars[k]));
      }
    }
  }

  // A row counts for less once a proposal is meant for it, so that the proposals differ.
  std::vector<float> interest(rows.size(), 1);
  const auto promise = [&](const std::pair<const int, std::vector<float>>& entry) {
    return std::inner_product(interest.begin(), interest.end(), entry.second.begin(), 0.0f);
  };
  std::vector<int> proposals;
  while (std::ssize(proposals) < count && !available.empty()) {
    int column = 0;
    if (gains.empty() || ++proposal_count_ % kRandomProposalPeriod == 0) {
      const auto turn = static_cast<ptrdiff_t>(random_proposal_count_++ % available.size());
      column = std::next(available.begin(), turn)->second.back();
    } else {
      const auto& [best, own] = *std::ranges::max_element(gains, {}, promise);
      column = best;
      const float most = std::ranges::max(own);
      for (size_t k = 0; k < rows.size() && most > 0; ++k) interest[k] *= 1 - own[k] / most / 2;
    }
    gains.erase(column);
    const int strategy = table_.columns[column].member.strategy;
    std::erase(available[strategy], column);
    if (available[strategy].empty()) available.erase(strategy);
    stages_[column] = Stage::kProposed;
    proposals.push_back(column);
  }
  return proposals;
}

std::vector<Visit> RangeSearch::Explore(int cell_count) {
  const std::vector<int> portfolio = Portfolio();
  const auto visit_count = static_cast<size_t>(std::max(1, cell_count / kCellsOfAVisit));
  std::vector<int> rows = DistantRows(visit_count / 2 + 1);
  std::ranges::copy(DrawRows(visit_count + 1 - rows.size(), /*measured=*/true),
                    std::back_inserter(rows));

  std::vector<float> bars;
  for (const int row : rows) bars.push_back(LeastLoss(row, portfolio) + kExploringMargin);
  std::vector<std::pair<double, int>> ranked;
  for (int column = 0; column < std::ssize(stages_); ++column) {
    if (stages_[column] != Stage::kBuilt) continue;
    const TimingTable::Column& own = table_.columns[column];
    std::vector<std::pair<double, int>> of_column;
    for (size_t k = 0; k < rows.size(); ++k) {
      if (!own.cells[rows[k]].is_open()) continue;
      of_column.emplace_back(ExpectedGain(rows[k], column, bars[k]),
                             column * static_cast<int>(rows.size()) + static_cast<int>(k));
    }
    // One result says much about the column's other cells, so each further cell is worth less.
    std::ranges::sort(of_column, std::greater());
    double known = own.result_count;
    for (auto [gain, cell] : of_column) {
      ranked.emplace_back(gain * (1 + 4 / (1 + known)) + (known == 0 ? 1 : 0), cell);
      ++known;
    }
  }

  // A row's losses mean little until one of its best columns has been measured, so the portfolio's
  // best go first in a new row.
  std::vector<Visit> visits;
  for (const int row : rows) {
    Visit& visit = visits.emplace_back(Visit{row});
    if (table_.rows[row].is_measured()) continue;
    std::vector<std::pair<double, int>> members;
    for (const int column : portfolio) {
      if (table_.columns[column].cells[row].is_open()) {
        members.emplace_back(-ExpectedLoss(row, column), column);
      }
    }
    visit.columns = Largest(std::move(members), kMembersInANewRow);
    cell_count -= static_cast<int>(visit.columns.size());
  }
  for (const int cell : Largest(std::move(ranked), SIZE_MAX)) {
    std::vector<int>& columns = visits[cell % rows.size()].columns;
    const int column = cell / static_cast<int>(rows.size());
    if (std::ranges::count(columns, column) > 0 || std::ssize(columns) >= 2 * kCellsOfAVisit)
      continue;
    if (cell_count-- <= 0) break;
    columns.push_back(column);
  }
  std::erase_if(visits, [](const Visit& visit) { return visit.columns.empty(); });
  return visits;
}

std::vector<Visit> RangeSearch::Train(const std::vector<int>& portfolio, int cell_count) {
  std::vector<int> rows = DistantRows(table_.rows.size());
  std::ranges::copy(DrawRows(table_.rows.size(), /*measured=*/true), std::back_inserter(rows));
  std::vector<Visit> visits;
  for (const int row : rows) {
    const float bar = LeastLoss(row, portfolio) + kTrainingMargin;
    std::vector<std::pair<double, int>> contenders;
    for (const int column : portfolio) {
      if (IsBarred(column) || !table_.columns[column].cells[row].is_open()) continue;
      const LossForest::Predictions predictions = Forest().Predict(row, column);
      const auto hopes = std::ranges::count_if(predictions, [&](float loss) { return loss < bar; });
      if (hopes >= kLeastHopefulTrees) contenders.emplace_back(-Mean(predictions), column);
    }
    if (contenders.empty()) continue;
    if (cell_count <= 0) break;
    visits.push_back({row, Largest(std::move(contenders), cell_count)});
    cell_count -= static_cast<int>(visits.back().columns.size());
  }
  return visits;
}

}  // namespace hone
