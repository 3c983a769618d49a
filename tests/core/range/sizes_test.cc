#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "core/range/awkward_sizes.h"
#include "core/range/bound_member.h"
#include "core/range/size_range.h"
#include "core/range/size_table.h"
#include "tests/support/results.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<SizeRange> Resolve(const std::string& text) {
  v1::Range range;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &range));
  return ResolveRange(Must(MakeStudy(Edited({{"n = 1000", "m = 7\nn = 1000"}})))->workload(), {},
                      range);
}

Spans SpansOf(const std::vector<std::array<int64_t, 3>>& ends_and_steps) {
  Spans spans;
  for (const auto& [low, high, step] : ends_and_steps) {
    v1::Span& span = *spans.Add();
    span.set_low(low);
    span.set_high(high);
    span.set_step(step);
  }
  return spans;
}

TEST(Range, StepsCountFromTheLowEnd) {
  const SizeRange range = Must(Resolve("spans { key: 'n' value { low: 10 high: 30 step: 8 } }"));
  EXPECT_EQ(SpanText(range.spans[1]), "10..26:8");
  EXPECT_THAT(ListSizes(range.spans),
              ElementsAre(SizeValues{7, 10}, SizeValues{7, 18}, SizeValues{7, 26}));
  EXPECT_EQ(range.rows.size(), 3);
}

TEST(Range, AWideOneIsSampledOnItsStepsWithBothCorners) {
  const SizeRange range =
      Must(Resolve("spans { key: 'n' value { low: 768 high: 14336 step: 256 } }"
                   "spans { key: 'm' value { low: 1 high: 8192 } }"));
  EXPECT_LE(range.rows.size(), kMostSelectorPoints);
  for (const WeightedSizes& row : range.rows) EXPECT_TRUE(Holds(range.spans, row.values));
  EXPECT_EQ(range.rows.back().values, (SizeValues{8192, 14336}));
}

TEST(Range, RefusesWhatIsEmptyReversedOrUnknown) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "either spans or a list"},
           {"spans { key: 'n' value { low: 5 high: 4 } }", "n=5..4 is empty"},
           {"spans { key: 'n' value { low: -1 high: 4 } }", "must lie in"},
           {"spans { key: 'nn' value { high: 4 } }", "has no size \"nn\""},
           {"spans { key: 'n' value { high: 4 } } keep: 65", "from 1 to 64"},
           {"listed { sizes { key: 'n' value: 4 } calls: 0 }", "no sizes with any calls"},
           {"listed { sizes { key: 'n' value: 4 } calls: nan }", "calls must be"}}) {
    EXPECT_THAT(std::string(Resolve(text).status().message()), HasSubstr(cause));
  }
}

TEST(Range, ALongListKeepsItsHeaviestAndItsLargestSizes) {
  std::string text = "listed { sizes { key: 'N' value: 5000 } calls: 1e6 }";
  for (int n = 1; n <= 9000; ++n)
    absl::StrAppend(&text, "listed { sizes { key: 'n' value: ", n, " } }");
  const SizeRange range = Must(Resolve(text));
  ASSERT_EQ(range.rows.size(), kMostSelectorPoints);
  EXPECT_EQ(range.rows[0].values[1], 5000);
  EXPECT_THAT(range.rows, Contains(testing::Field(&WeightedSizes::values, SizeValues{7, 9000})));
}

TEST(Spans, WidenToTheCommonStep) {
  Spans spans;
  for (const int64_t value : {512, 1024, 768}) Widen(spans, SizeValues{value});
  EXPECT_EQ(SpanText(spans[0]), "512..1024:256");
  Widen(spans, SpansOf({{64, 200, 64}}));
  EXPECT_EQ(SpanText(spans[0]), "64..1024:64");
}

TEST(AwkwardSizes, HaveTheEndsOnesPrimesAlignmentsAndEachSideOfATile) {
  const Spans spans = SpansOf({{1, 5000, 1}, {256, 4096, 256}});
  const AwkwardSizes awkward =
      ChooseAwkwardSizes(spans, {48}, {}, [](const auto&) { return true; });
  EXPECT_GE(awkward.sizes.size(), kLeastSizesForTrust);
  EXPECT_THAT(awkward.sizes, Contains(SizeValues{5000, 4096}));
  std::set<int64_t> firsts;
  for (const SizeValues& sizes : awkward.sizes) {
    EXPECT_TRUE(Holds(spans, sizes));
    firsts.insert(sizes[0]);
  }
  EXPECT_THAT(firsts, testing::IsSupersetOf({1, 2, 11, 47, 48, 49, 3 * 4, 3 * 64, 4999, 5000}));
}

TEST(AwkwardSizes, AreAllThatAreAllowedIfThoseAreFew) {
  const AwkwardSizes awkward = ChooseAwkwardSizes(
      SpansOf({{1, 1000, 1}}), {}, {}, [](const SizeValues& sizes) { return sizes[0] % 100 == 0; });
  EXPECT_TRUE(awkward.is_complete);
  EXPECT_EQ(awkward.sizes.size(), 10);
}

TEST(BoundMember, IsValidWhereAStudyHasItsCandidate) {
  const std::shared_ptr<const Study> first = Must(MakeStudy(Edited(
      {{"WG = [64, 32]",
        "WG = [64, 32, 8]\nWIDE = '[n % 4 == 0]'\nW = '[w for w in (1, 2, 4) if n % w == 0]'"},
       {"constraints = []",
        "constraints = ['WG * W <= 4 * n + 8 and WG <= device.max_work_group_size']"}})));
  ASSERT_EQ(first->spaces()[0].size(), 9);
  for (int k = 0; k < 9; ++k) {
    const Member member = MemberOf(*first, {0, first->spaces()[0].At(k)});
    EXPECT_FALSE(member.params.contains("WIDE"));
    const BoundMember bound =
        BoundMember::Create(first->workload(), first->device(), member).value();
    for (int64_t n = 1; n < 70; ++n) {
      Params params = member.params;
      params["WIDE"] = n % 4 == 0 ? "1" : "0";
      const std::optional<expr::List> slots = bound.SlotsAt(SizeValues{n});
      const auto study = Must(first->AtSizes({{"n", n}}, Listing::kWhole));
      ASSERT_EQ(slots.has_value(), study->Find(bound.strategy().key, params).has_value()) << n;
      if (slots) {
        EXPECT_EQ(bound.ParamsIn(*slots), params);
      }
    }
  }
  EXPECT_FALSE(
      BoundMember::Create(first->workload(), first->device(), {0, {{"WG", "7"}, {"W", "1"}}}));
  EXPECT_FALSE(BoundMember::Create(first->workload(), first->device(), {0, {{"WG", "8"}}}));
}

std::string ListText(const std::string& csv) {
  const absl::StatusOr<v1::Range> range = ParseSizeList("sizes.csv", csv);
  if (!range.ok()) return std::string(range.status().message());
  std::string text;
  for (const v1::ListedSizes& row : range->listed()) {
    absl::StrAppend(&text, row.sizes().at("m"), "x", row.sizes().at("n"), "*", row.calls(), " ");
  }
  return text;
}

TEST(SizeList, ReadsAsSpreadsheetsSaveIt) {
  for (const char* csv : {
           "m,n,calls\n1,1024,2.5\n33,14336,7\n",
           "sep=;\nm;n;Calls\n1;1.024;2,5\n\n;;\n33;14.336;7\n",
           "Our shapes,,\nm,n,calls,,\n1.0,\"1,024\",2.5,,\n33.00,1.4336E+04,7\n",
           ",m,n,calls\n0,1,1024,2.5\n1,33,14336,7",
           "n\tcalls\tm\n1 024\t2.5\t1\n14 336\t7\t33\n",
           "size:m,size:n,calls,tiled T=4\n1,1024,2.5,9.1\n33,14336,7,\n",
       }) {
    EXPECT_EQ(ListText(csv), "1x1024*2.5 33x14336*7 ") << csv;
  }
}

TEST(SizeList, NamesTheLineOfWhatIsWrongOrAmbiguous) {
  for (const auto& [csv, cause] : std::vector<std::pair<std::string, std::string>>{
           {"1,2\n3,4\n", ":1: the first row must name the sizes"},
           {"m,n\n", ":1: there are no sizes"},
           {"m,n,m\n1,2,3\n", ":1: two columns"},
           {"m,n\n1,2\n3,\n", ":3: column n is empty"},
           {"m,n\n1,2\nTotal,2\n", ":3: \"Total\" in column m"},
           {"m,n\n1,2.5\n", ":2: \"2.5\" in column n must be a whole number"},
           {"m,n\n1,1,024\n", ":2: the row has more cells"},
           {"m;n\n1;2.000\n", "may have decimals or thousands"},
           {"m,n\n1,1 2 3\n", ":2: \"1 2 3\" in column n must be one number"},
           {"m,n\n1,-2\n", "must be a number from 0"}}) {
    EXPECT_THAT(ListText(csv), HasSubstr(cause));
  }
}

TEST(SizeList, IgnoresAColumnOfLabelsAndSaysSo) {
  const std::string csv = "layer,m,n,calls\nqkv,1,2,3\n,4,5,6\n";
  EXPECT_EQ(ListText(csv), "1x2*3 4x5*6 ");
  std::vector<std::string> notices;
  EXPECT_EQ(ParseSizeList("f", csv, &notices)->listed(0).sizes_size(), 2);
  EXPECT_EQ(notices, std::vector<std::string>{"f: column \"layer\" has no numbers and is ignored"});
}

}  // namespace
}  // namespace hone
