#include "core/range/spread.h"

#include "tests/support/studies.h"

namespace hone {
namespace {

using testing::ElementsAre;

Spread SpreadOf(const char* params, const char* constraints) {
  Spread spread(1);
  spread.Cover(
      *Must(MakeStudy(Edited({{"WG = [64, 32]", params}, {"constraints = []", constraints}}))));
  return spread;
}

TEST(Spread, HasEveryValueThatIsValidInFewCandidates) {
  const Spread spread =
      SpreadOf("A = 'range(12)'\nB = 'range(40)'\nC = 'range(20)'\nD = 'range(20)'",
               "constraints = ['A * B != 7', 'C < 19']");
  std::map<std::string, std::set<std::string>> values;
  for (const Member& member : spread.members()) {
    for (const auto& [name, text] : member.params) values[name].insert(text);
  }
  EXPECT_THAT((std::array{values["A"].size(), values["B"].size(), values["C"].size()}),
              ElementsAre(12, 40, 19));
  EXPECT_LE(spread.members().size(), 44);
  EXPECT_THAT(spread.MissingValues(), ElementsAre("fast C=19"));
}

TEST(Spread, StaysWithinItsBounds) {
  EXPECT_EQ(SpreadOf("A = [1, 2]\nB = [1, 2]\nC = [1, 2]\nD = [1, 2]", "").members().size(),
            Spread::kLeastCandidates);
  EXPECT_EQ(SpreadOf("A = 'range(1000)'", "").members().size(), Spread::kMostCandidates);
}

TEST(Spread, GivesOnlyWhatItAddsUpToTheCallersBound) {
  const auto study = Must(MakeStudy(Edited({{"WG = [64, 32]", "A = 'range(1000)'"}})));
  Spread spread(1, 16);
  const std::vector<Candidate> added = spread.Cover(*study);
  ASSERT_EQ(added.size(), 16);
  EXPECT_EQ(study->ParamsOf(added[0]), study->ParamsOf(study->default_candidate()));
  EXPECT_TRUE(spread.Cover(*study).empty());
}

}  // namespace
}  // namespace hone
