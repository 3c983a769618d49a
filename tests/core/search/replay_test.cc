#include "core/search/replay.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/search/recorded_space.h"

namespace hone {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;

RecordedSpace Parse(const std::string& text) { return ParseRecordedSpace("f.csv", text).value(); }

std::string Error(const std::string& text) {
  return std::string(ParseRecordedSpace("f.csv", text).status().message());
}

std::string Describe(const std::string& text) {
  std::string description;
  for (const auto& [strategy, params, seconds] : ToPastStudy(Parse(text))) {
    absl::StrAppend(&description, strategy, "(",
                    absl::StrJoin(params, " ", absl::PairFormatter("=")), ")",
                    seconds.value_or(0) * 1e3, " ");
  }
  return description;
}

TEST(RecordedSpace, ReadsFilesAsSpreadsheetsSaveThem) {
  for (const char* text : {
           "x,t,time_ms,status,compile_ms\n16,a,1.5,ok,9\n2,b,,invalid,9\n",
           "\xEF\xBB\xBFx,t,time_ms\r\n16,a,1.5\r\n\r\n,,\r\n2,b,",
           "\"X\", \"T\" ,Time_MS\r 16 ,\"a\",\"1.5\"\r2,b,\"\"\r",
           "x;t;time_ms\n16;a;1,5\n2;b;\n",
           "time_ms\tt\tx\t\n\tb\t2.0\t\n15e-1\ta\t16.0\t\n",
       }) {
    EXPECT_EQ(Describe(text), "(t=a x=16)1.5 (t=b x=2)0 ") << text;
  }
}

TEST(RecordedSpace, KeepsSeparatorsAndQuotesInsideQuotes) {
  EXPECT_EQ(Describe("x,time_ms\n\"a,\"\"b\"\"\",1\n"), "(x=a,\"b\")1 ");
}

TEST(RecordedSpace, GivesEachStrategyItsOwnParameters) {
  EXPECT_EQ(Describe("strategy,x,y,time_ms\nb,,2,1\na,1,,2\nc,,,3\n"), "a(x=1)2 b(y=2)1 c()3 ");
}

TEST(RecordedSpace, NamesTheLineAndCauseOfAnError) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "f.csv:1: the file is empty"},
      {std::string("x\0,\0", 4), "f.csv: not UTF-8"},
      {"x,time\n1,1\n", "f.csv:1: no time_ms column"},
      {"x,X,time_ms\n", "f.csv:1: two columns are named \"x\""},
      {",x,time_ms\n0,1,1\n", "f.csv:2: column 1 has no name"},
      {"x,time_ms\n1,1\n\n1.0,2\n", "f.csv:4: the same candidate as on line 2"},
      {"x,time_ms\n1,0\n", "f.csv:2: time_ms is \"0\""},
      {"x,time_ms\n1,inf\n", "f.csv:2: time_ms is \"inf\""},
      {"x,time_ms\n1,2 ms\n", "f.csv:2: time_ms is \"2 ms\""},
      {"x,time_ms\n1,\"1,234\"\n", "f.csv:2: the comma in \"1,234\""},
      {"x;time_ms\n1;0,5\n2;1.234\n", "f.csv:3: \"1.234\" has a point"},
      {"x,time_ms\n1,1,1\n", "f.csv:2: the row has 3 cells"},
      {"x,time_ms\n\"1,1\n", "f.csv:2: stray or unclosed quote"},
      {"x,time_ms\n1,1\n,2\n", "f.csv:3: parameter \"x\" is empty"},
      {"x,time_ms,status\n1,,ok\n", "f.csv:2: the status is ok but"},
      {"x,time_ms,status\n1,1,fine\n", "f.csv:2: unknown status \"fine\""},
      {"x,time_ms\n1,\n", "f.csv: no successful row"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(Error(text), HasSubstr(message));
}

TEST(Replay, ReportsRowsAndFractionsUntilTheSpaceEnds) {
  const RecordedSpace recorded = Parse("x,time_ms\n3,1\n1,\n2,4\n4,2\n");
  const ReplayRun run = Replay(recorded, {SearchMethod::kExhaustive}, 10, 2).value();
  EXPECT_THAT(run.rows, ElementsAre(1, 2, 0, 3));
  EXPECT_THAT(run.fraction_of_optimum, ElementsAre(0, DoubleEq(0.25), 1, 1));
}

TEST(Replay, IgnoresTheOrderOfRowsAndRunsPastConvergence) {
  std::vector<std::string> lines(150);
  for (int i = 0; i < 150; ++i) lines[i] = absl::StrCat(i / 10, ",", i % 10, ",", 1 + i);
  const auto replay = [&] {
    return Replay(Parse("x,y,time_ms\n" + absl::StrJoin(lines, "\n")), {}, 100, 1).value();
  };
  const ReplayRun forward = replay();
  std::ranges::reverse(lines);
  ReplayRun backward = replay();
  for (int& row : backward.rows) row = 149 - row;
  EXPECT_EQ(forward.rows, backward.rows);
  EXPECT_EQ(forward.rows.size(), 100);
  EXPECT_LT(forward.converged_after.value_or(100), 100);
}

TEST(Replay, RefusesCountsBelowOne) {
  EXPECT_FALSE(Replay(Parse("time_ms\n1\n"), {}, 0, 1).ok());
  EXPECT_FALSE(Replay(Parse("time_ms\n1\n"), {}, 1, 0).ok());
}

}  // namespace
}  // namespace hone
