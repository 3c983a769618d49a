// Tests the contract that every search method must keep.

#include "core/search/searcher.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "tests/core/search/synthetic.h"

namespace hone {
namespace {

size_t CountDistinct(const std::vector<Candidate>& candidates) {
  return std::set(candidates.begin(), candidates.end()).size();
}

Space Unlisted() { return Grid(10, {"(p0+p1+p2+p3+p4+p5+p6+p7+p8+p9) % 7 != 0"}); }

class EveryMethod : public testing::TestWithParam<SearchMethod> {
 protected:
  static SearchOptions Options() { return {.method = GetParam(), .seed = 1}; }
};

INSTANTIATE_TEST_SUITE_P(Search, EveryMethod,
                         testing::Values(SearchMethod::kModel, SearchMethod::kRandom,
                                         SearchMethod::kExhaustive));

TEST_P(EveryMethod, ProposesEachCandidateExactlyOnce) {
  const std::vector<Space> spaces = {Grid(2, {"p0 <= p1"}), Grid(1, {"p0 > 10"}), Grid(0), Grid(1)};
  Search search(spaces, Options());
  search.Run(BowlTiming, 1000, 3);
  EXPECT_EQ(search.tried.size(), 55 + 0 + 1 + 10);
  EXPECT_EQ(CountDistinct(search.tried), search.tried.size());
  for (const auto& [strategy, choice] : search.tried)
    EXPECT_TRUE(spaces[strategy].Contains(choice));
}

TEST_P(EveryMethod, ReachesTheEndWithoutAnyResult) {
  const Search search({Grid(3, {"p0 <= 4"})}, Options());
  std::vector<Candidate> proposed;
  while (const auto candidate = search.searcher->Propose()) proposed.push_back(*candidate);
  EXPECT_EQ(proposed.size(), 400);
  EXPECT_EQ(CountDistinct(proposed), 400);
}

TEST_P(EveryMethod, SkipsReservedAndObservedCandidates) {
  Search search({Grid(1)}, Options());
  search.searcher->Reserve({0, {0}});
  search.searcher->Observe({0, {5}}, 1.0);
  search.Run(BowlTiming, 100);
  EXPECT_EQ(search.tried.size(), 8);
  for (const Candidate& tried : search.tried) EXPECT_NE(tried.choice[0] % 5, 0);
}

TEST_P(EveryMethod, ProposesNothingWithoutSpaces) {
  EXPECT_FALSE(Search({}, Options()).searcher->Propose());
}

TEST_P(EveryMethod, StartsEveryStrategyAtOnce) {
  Search search({Grid(9), Grid(1), Grid(2)}, Options());
  search.Run(BowlTiming, 9);
  for (int strategy = 0; strategy < 3; ++strategy) EXPECT_EQ(search.TrialsOf(strategy), 3);
}

TEST_P(EveryMethod, RepeatsItselfFromASeed) {
  EXPECT_EQ(Search({Grid(4)}, Options()).Run(BowlTiming, 15, 4).tried,
            Search({Grid(4)}, Options()).Run(BowlTiming, 15, 4).tried);
}

TEST(Search, DiffersBetweenSeeds) {
  for (const SearchMethod method : {SearchMethod::kModel, SearchMethod::kRandom}) {
    EXPECT_NE(Search({Grid(3)}, {method, 1}).Run(BowlTiming, 10).tried,
              Search({Grid(3)}, {method, 2}).Run(BowlTiming, 10).tried);
  }
}

TEST(Search, SamplesAnUnlistedSpaceUnlessExhaustive) {
  const Space space = Unlisted();
  ASSERT_FALSE(space.listed());
  for (const SearchMethod method : {SearchMethod::kModel, SearchMethod::kRandom}) {
    Search search({space}, {method});
    EXPECT_EQ(CountDistinct(search.Run(BowlTiming, 12).tried), 12);
    for (const Candidate& tried : search.tried) EXPECT_TRUE(space.Contains(tried.choice));
  }
  EXPECT_THAT(std::string(MakeSearcher({space}, {SearchMethod::kExhaustive}).status().message()),
              testing::HasSubstr("too many candidates"));
}

}  // namespace
}  // namespace hone
