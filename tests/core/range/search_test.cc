#include <gmock/gmock.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/range/portfolio.h"
#include "core/range/range_replay.h"
#include "core/range/selector_training.h"
#include "core/range/served_portfolio.h"
#include "tests/support/results.h"

namespace hone {
namespace {

// A made-up device that runs 24 tiles at once. Large tiles are efficient, but waste more at the
// edges. Candidates with VECTOR=1 are faster, and need an even width.
RecordedTable TiledTable(int row_count, uint64_t seed) {
  std::vector<std::array<int, 3>> candidates;
  std::string csv = "size:rows,size:cols";
  for (const int a : {4, 16, 64, 256}) {
    for (const int b : {4, 16, 64, 256}) {
      for (const int vector : {0, 1}) {
        candidates.push_back({a, b, vector});
        absl::StrAppend(&csv, ",tiled A=", a, " B=", b, " VECTOR=", vector);
      }
    }
  }
  Rng rng(seed);
  for (int row = 0; row < row_count; ++row) {
    const auto draw = [&] {
      return static_cast<int>(std::exp2(std::uniform_real_distribution(0.0, 12.0)(rng)));
    };
    const int rows = draw(), cols = draw();
    absl::StrAppend(&csv, "\n", rows, ",", cols);
    for (const auto& [a, b, vector] : candidates) {
      const int tiles = ((rows - 1) / a + 1) * ((cols - 1) / b + 1);
      const int waves = (tiles - 1) / 24 + 1;
      const double time = 100 + waves * (a * b + 12.0 * (a + b)) * (vector == 1 ? 0.7 : 1);
      absl::StrAppend(&csv, ",", vector == 1 && cols % 2 != 0 ? "" : absl::StrCat(time));
    }
  }
  return Must(ParseRecordedTable("table.csv", csv));
}

TEST(RangeSearch, ChoosesNearTheBestAtUnseenSizesFromAPartOfTheTable) {
  const RecordedTable table = TiledTable(80, 1), unseen = TiledTable(100, 2);
  const v1::ReplayRun run = Must(ReplayRange(table, unseen, 900, 16, 0));
  EXPECT_LE(run.cell_count(), 900);
  EXPECT_LE(run.portfolio_size(), 16);
  double sum = 0;
  for (int row = 0; row < run.choices_size(); ++row) {
    std::vector<double> valid = unseen.times[row];
    std::erase(valid, 0);
    EXPECT_THAT(run.portfolio(), testing::Contains(run.choices(row)));
    ASSERT_GT(unseen.times[row][run.choices(row)], 0);
    sum += std::log(std::ranges::min(valid) / unseen.times[row][run.choices(row)]);
  }
  EXPECT_GT(std::exp(sum / run.choices_size()), 0.88);
}

TEST(RangeSearch, RepeatsWithItsSeedAndKeepsToTinyBounds) {
  const RecordedTable table = TiledTable(12, 3);
  for (const int cells : {1, 7, 60}) {
    const v1::ReplayRun run = Must(ReplayRange(table, table, cells, 2, 5));
    EXPECT_EQ(run.DebugString(), Must(ReplayRange(table, table, cells, 2, 5)).DebugString());
    EXPECT_EQ(run.cell_count(), cells);
    EXPECT_LE(run.portfolio_size(), 2);
    for (int row = 0; row < run.choices_size(); ++row)
      EXPECT_GT(table.times[row][run.choices(row)], 0);
  }
}

TEST(TrainSelector, FindsTheTilesAndWavesOfAStrategysMembers) {
  const RecordedTable table = TiledTable(120, 4);
  RangeSearch search([](const Member&, const SizeValues&) { return true; }, kDefaultKeep, 0);
  std::vector<int> portfolio;
  for (int column = 0; column < std::ssize(table.members); ++column) {
    const Params& params = table.members[column].params;
    if (params.at("VECTOR") != "0" || params.at("A") == "4" || params.at("B") == "4") continue;
    portfolio.push_back(search.AddColumn(table.members[column]));
    for (size_t row = 0; row < table.sizes.size(); ++row) {
      search.Record(search.SetRow(table.sizes[row], 1), portfolio.back(), table.times[row][column]);
    }
  }
  for (const int compute_units : {24, 0}) {
    const Selector selector = TrainSelector(search, portfolio, compute_units);
    for (size_t member = 0; member < portfolio.size(); ++member) {
      const Params& params = search.table().columns[portfolio[member]].member.params;
      const Tiling& tiling = selector.tilings[member * HONE_IMPL_TILINGS];
      EXPECT_EQ(absl::StrCat(tiling.first_tile), params.at("A"));
      EXPECT_EQ(absl::StrCat(tiling.second_tile), params.at("B"));
      EXPECT_EQ(tiling.slots, 24);
    }
  }
}

TEST(LikelyTiles, HasLargeValuesBesideManySmallProducts) {
  const Member member{0,
                      {{"A", "2"},
                       {"B", "3"},
                       {"C", "5"},
                       {"D", "7"},
                       {"E", "8"},
                       {"F", "256"},
                       {"G", "0"},
                       {"H", "x"}}};
  EXPECT_THAT(LikelyTiles(member), testing::IsSupersetOf({1, 2, 6, 15, 256}));
  EXPECT_THAT(LikelyTiles(member), testing::Each(testing::Gt(0)));
}

TEST(PickPortfolio, DropsACompromiseThatSpecialistsMakeUseless) {
  EXPECT_THAT(PickPortfolio({{0.4, 0.4}, {0, 2}, {2, 0}}, {1, 1}, 2, 0.001),
              testing::UnorderedElementsAre(1, 2));
}

TEST(PickPortfolio, FollowsTheWeightsButHasAMemberThatIsAlwaysValid) {
  const std::vector<std::vector<float>> losses = {{0, kInvalidLoss}, {1, 0}, {0.5, 1}};
  EXPECT_THAT(PickPortfolio(losses, {100, 1}, 1, 0.001), testing::ElementsAre(2));
  EXPECT_THAT(PickPortfolio(losses, {100, 1}, 9, 0.001), testing::ElementsAre(1, 0));
}

TEST(CheckPortfolio, RefusesEverySelectorThatWouldBeUnsafeToEvaluate) {
  v1::Portfolio valid;
  valid.add_members()->add_variants();
  Widen(*valid.mutable_spans(), SizeValues{8});
  *valid.mutable_selector() =
      Describe(Selector{{8}, {0}, {1, 1}, {}, std::vector<float>(8), {0}, {2, {0, -1, 1, 1, 1}}});
  const auto passes = [&](const std::function<void(v1::Selector&)>& change) {
    v1::Portfolio changed = valid;
    change(*changed.mutable_selector());
    return CheckPortfolio(changed).ok();
  };
  EXPECT_TRUE(passes([](v1::Selector&) {}));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.set_fastest(0, 1); }));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.set_points(0, -5); }));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.set_weights(0, NAN); }));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.mutable_weights()->RemoveLast(); }));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.mutable_tilings(1)->set_slots(0); }));
  EXPECT_FALSE(passes([](v1::Selector& s) { s.mutable_tilings(0)->set_second(1); }));
}

}  // namespace
}  // namespace hone
