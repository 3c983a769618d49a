#define ZLIB_CONST
#include <unistd.h>
#include <zlib.h>

#include <fstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/search/csv.h"
#include "core/search/recorded_history.h"
#include "core/search/recorded_rows.h"
#include "core/search/recorded_space.h"
#include "tests/support/results.h"

namespace hone {
namespace {

// Results as the Benchmark Hub, Kernel Tuner and KTT each write them, and then a repeated
// candidate.
constexpr const char* kT4 = R"json({"results": [
{"configuration": {"WG": 1}, "invalidity": "runtime", "correctness": 0, "times": {},
 "measurements": [{"name": "time", "value": "RuntimeFailedConfig", "unit": ""}]},
{"configuration": {"WG": 2}, "invalidity": "compile", "correctness": 1, "times": {"runtimes": []}},
{"configuration": {"WG": 4}, "invalidity": "correct", "times": {"runtimes": [9]}, "measurements": [
 {"name": "GFLOP/s", "value": 7}, {"name": "time", "value": 2.5, "unit": "miliseconds"}]},
{"configuration": {"WG": "8"}, "invalidity": "correct", "times": {"runtimes": [1000, 2000]}},
{"configuration": {"WG": 8.0}, "invalidity": "correct", "times": {"runtimes": [1]}}],
"metadata": {"timeunit": "Microseconds"}})json";

std::string TextOf(const PastStudy& study) {
  std::string text;
  for (const auto& [strategy, params, seconds] : study) {
    absl::StrAppend(&text, strategy, "(", absl::StrJoin(params, " ", absl::PairFormatter("=")), ")",
                    seconds.value_or(0) * 1e3, " ");
  }
  return text;
}

// Saves `bytes` in a file, and reads it with ReadTextFile().
absl::StatusOr<std::string> ReadSaved(const std::string& bytes) {
  const std::string path = absl::StrCat(testing::TempDir(), "hone-recorded-", getpid());
  std::ofstream(path, std::ios::binary) << bytes;
  absl::StatusOr<std::string> text = ReadTextFile(path);
  std::filesystem::remove(path);
  return text;
}

std::string ReadBack(const std::string& bytes) {
  const absl::StatusOr<std::string> text = ReadSaved(bytes);
  if (!text.ok()) return ErrorOf(text);
  const absl::StatusOr<RecordedSpace> recorded = ParseRecordedSpace("f", *text);
  return recorded.ok() ? TextOf(ToPastStudy(*recorded)) : ErrorOf(recorded);
}

std::string Gzipped(const std::string& text) {
  std::string out(text.size() + 64, '\0');
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size()),
                  .next_out = reinterpret_cast<Bytef*>(out.data()),
                  .avail_out = static_cast<uInt>(out.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return out.substr(0, stream.total_out);
}

TEST(T4, ReadsEachWritersResultsInAnyWrapping) {
  const std::string text = kT4;
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, utf16, Gzipped(text),
                                   Gzipped(text.substr(0, 99)) + Gzipped(text.substr(99))}) {
    EXPECT_EQ(ReadBack(bytes), "(wg=1)0 (wg=2)0 (wg=4)2.5 (wg=8)1.5 ");
  }
  EXPECT_DOUBLE_EQ(Must(ParseRecordedSpace("f", text)).best_seconds, 1.5e-3);
}

TEST(T4, NamesTheResultAndCauseOfAnError) {
  const auto edited = [](const char* from, const char* to) {
    return ReadBack(absl::StrReplaceAll(kT4, {{from, to}}));
  };
  EXPECT_THAT(edited("\"compile\"", "\"compiled\""),
              HasSubstr("f:4: result 1: unknown invalidity"));
  EXPECT_THAT(edited("2.5", "-1"), HasSubstr("f:6: result 2: the result is correct, but its time"));
  EXPECT_THAT(edited("Microseconds", "cycles"), HasSubstr("f:9: unknown timeunit \"cycles\""));
  EXPECT_THAT(edited("\"WG\": 2", "\"WG\": [2]"), HasSubstr("WG must be a number or a string"));
  EXPECT_THAT(edited("results", "ConfigurationSpace"), HasSubstr("a T1 file holds no times"));
  EXPECT_THAT(ReadBack(std::string(kT4, 200)), HasSubstr("not valid JSON"));
  EXPECT_THAT(ReadBack(Gzipped(kT4).substr(0, 99)), HasSubstr("gzip data is damaged"));
}

TEST(Recorded, RefusesFilesPastTheLimits) {
  const std::string mebibyte(1 << 20, ' ');
  EXPECT_EQ(Must(ReadSaved(Gzipped(mebibyte))).size(), 1 << 20);
  EXPECT_THAT(ErrorOf(ReadSaved(Gzipped(mebibyte + " "))), HasSubstr("1 MiB, which is the limit"));
  EXPECT_EQ(Must(ReadSaved(mebibyte)).size(), 1 << 20);
  EXPECT_THAT(ErrorOf(ReadSaved(mebibyte + " ")), HasSubstr("larger than 1 MiB"));
  EXPECT_THAT(ReadBack("time_ms" + std::string(20000, ',')), HasSubstr("at most 16384 columns"));
}

TEST(Text, DecodesEveryEncodingAndLineEndAlike) {
  using std::string_literals::operator""s;
  for (const std::string& bytes :
       {"é\n😀"s, "\uFEFFé\r\n😀"s, "\uFEFF\uFEFFé\r😀"s, "\xFF\xFE\xE9\0\r\0\n\0\x3D\xD8\0\xDE"s,
        "\xFE\xFF\0\xE9\0\n\xD8\x3D\xDE\0"s}) {
    EXPECT_EQ(Must(ReadSaved(bytes)), "é\n😀");
    EXPECT_EQ(Must(ReadSaved(Gzipped(bytes))), "é\n😀");
  }
  EXPECT_EQ(Must(ReadSaved("")), "");
  EXPECT_THAT(ErrorOf(ReadSaved("\xFF\xFE\x3D\xD8")), HasSubstr("UTF-16 text is damaged"));
  EXPECT_THAT(ErrorOf(ReadSaved("\xFF\xFEx")), HasSubstr("UTF-16 text is damaged"));
  EXPECT_THAT(ErrorOf(ReadSaved("PK\3\4\x14\0"s)), HasSubstr("a workbook as \"CSV UTF-8\""));
  EXPECT_THAT(ErrorOf(ReadTextFile(testing::TempDir())), HasSubstr("Is a directory"));
}

TEST(Text, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "a\r\n", 3), 3);
  close(ends[1]);
  EXPECT_EQ(Must(ReadTextFile(absl::StrCat("/dev/fd/", ends[0]))), "a\n");
  close(ends[0]);
}

TEST(Csv, SkipsTitlesButNoDataAboveTheHeader) {
  EXPECT_EQ(ReadBack("sep=;\nRun 1, GPU 2, cold;;\n;;\nx;y;time_ms\n1;2;0,5\n"), "(x=1 y=2)0.5 ");
  EXPECT_THAT(ReadBack("1,2,3\nx,y,time_ms\n4,5,6\n"), HasSubstr("f:1: no time_ms column"));
}

TEST(Csv, RefusesTotalsAndStrayTextButNotWords) {
  const std::string table = "x,t,time_ms\n1,a b,1\n";
  EXPECT_THAT(ReadBack(table + "Total,,1\n"), HasSubstr("f:3: \"Total\" looks like a summary row"));
  EXPECT_THAT(ReadBack(table + "2,#REF!,1\n"), HasSubstr("f:3: \"#REF!\" in column t looks like"));
  for (const char* cell : {"n/a", "NaN", "1 024", "2-Jan"}) {
    EXPECT_THAT(ReadBack(table + cell + ",a,1\n"), HasSubstr("in column x is no number"));
  }
  EXPECT_EQ(ReadBack(table + "auto,c,2\n"), "(t=a b x=1)1 (t=c x=auto)2 ");
}

TEST(Csv, WritesCellsThatStayTextAndReadBack) {
  for (const std::string text : {"=1+1", "+x", "-x", "@a", "\t=1", " =1", "'a'", "", "1,5", "1-2",
                                 "a,\"b\"", "-1", "NAN", "#N/A", "é"}) {
    const std::string table =
        absl::StrCat(ParameterHeader("Status"), ",time_ms\n", CsvCell(text), ",1.5\n");
    const std::string cell = Must(CsvTable::Parse("f", table, ',')).Cell(1, 0);
    EXPECT_TRUE(cell[0] == '\'' || cell == "-1") << cell;
    EXPECT_EQ(ReadBack(table), "(status=" + text + ")1.5 ");
  }
}

TEST(RecordedHistory, TakesTheSpellingAndTheStrategyOfTheNearestSpace) {
  const auto parameter = [](const char* name, const expr::Value& value) {
    return Parameter{name, {value}};
  };
  const std::vector<Space> spaces = {
      Space::OfRows("a", {parameter("WG", expr::Value(8))}, 1, {0}),
      Space::OfRows("b", {parameter("WG", expr::Value(8)), parameter("F", expr::Value(2.0))}, 1,
                    {0, 0})};
  const PastStudy study = {{"", {{"wg", "4"}, {"f", "2"}, {"fixed", "1"}}, 1e-3},
                           {"", {{"wg", "8"}}, 2e-3},
                           {"renamed", {{"wg", "8"}}, 3e-3},
                           {"other", {{"wg", "8"}, {"x", "1"}}, 4e-3},
                           {"", {{"x", "1"}}, 5e-3}};
  EXPECT_EQ(TextOf(AdaptHistory(study, spaces)), "b(F=2.0 WG=4)1 a(WG=8)2 renamed(WG=8)3 ");
}

}  // namespace
}  // namespace hone
