#include "core/range/range_replay.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"
#include "core/range/range_search.h"
#include "core/range/selector_training.h"

namespace hone {
namespace {

constexpr int kExploringRounds = 12;
// A recorded candidate needs no build, so proposals come faster than in a job.
constexpr int kCellsOfAProposal = 5;
constexpr int kTrainingRounds = 8;

// Up to `most` of the numbers below `count`, at random.
std::vector<int> SampleOf(size_t count, size_t most, Rng& rng) {
  std::vector<int> sample(count);
  std::iota(sample.begin(), sample.end(), 0);
  std::ranges::shuffle(sample, rng);
  sample.resize(std::min(count, most));
  return sample;
}

}  // namespace

absl::StatusOr<v1::ReplayRun> ReplayRange(const RecordedTable& table, const RecordedTable& asked,
                                          int cell_limit, int keep, uint64_t seed) {
  if (table.headings != asked.headings) return Invalid("the two files' headers differ");
  std::map<SizeValues, int> rows;
  std::map<Member, int> columns;
  Rng rng(seed);
  for (const int row : SampleOf(table.sizes.size(), kMostRows, rng)) rows[table.sizes[row]] = row;
  for (const int column : SampleOf(table.members.size(), kMostColumns, rng)) {
    columns[table.members[column]] = column;
  }
  const auto time = [&](const Member& member, const SizeValues& sizes) {
    return table.times[rows.at(sizes)][columns.at(member)];
  };
  RangeSearch search([&](const auto& member, const auto& sizes) { return time(member, sizes) > 0; },
                     keep, seed);
  for (const auto& [sizes, row] : rows) search.SetRow(sizes, 1);
  for (const auto& [member, column] : columns) search.AddColumn(member);

  int left = cell_limit;
  const auto read = [&](const std::vector<Visit>& visits) {
    for (const auto& [row, own] : visits) {
      for (size_t k = 0; k < own.size() && left > 0; ++k, --left) {
        search.Record(row, own[k],
                      time(search.table().columns[own[k]].member, search.table().rows[row].sizes));
      }
    }
    return !visits.empty();
  };
  const int round_cells = std::max(
      static_cast<int>(cell_limit * kExploringShare) / kExploringRounds, kCellsOfAProposal);
  const auto explore = [&] {
    const std::vector<int> proposals = search.Propose(round_cells / kCellsOfAProposal);
    for (const int column : proposals) search.MarkBuilt(column);
    return read(search.Explore(round_cells)) || !proposals.empty();
  };
  for (int round = 0; round < kExploringRounds && left > 0; ++round) explore();
  while (left > 0 &&
         (read(search.Train(search.Portfolio(), cell_limit / kTrainingRounds + 1)) || explore())) {
  }

  const std::vector<int> portfolio = search.Portfolio();
  if (portfolio.empty()) return Invalid("the table has no times");
  const Selector selector = TrainSelector(search, portfolio, /*compute_units=*/0);
  v1::ReplayRun run;
  run.set_seed(seed);
  run.set_cell_count(cell_limit - left);
  for (const int own : portfolio) run.add_portfolio(columns.at(search.table().columns[own].member));
  for (size_t row = 0; row < asked.sizes.size(); ++row) {
    const std::vector<double>& valid = asked.times[row];
    Ranking ranking = selector.Rank(asked.sizes[row]);
    int member = ranking.Next();
    while (member >= 0 && valid[run.portfolio(member)] == 0) member = ranking.Next();
    const auto first = std::ranges::find_if(valid, [](double mark) { return mark > 0; });
    run.add_choices(member >= 0            ? run.portfolio(member)
                    : first == valid.end() ? -1
                                           : static_cast<int>(first - valid.begin()));
  }
  return run;
}

}  // namespace hone
