#include "core/workload/describe.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

// `table` becomes the manifest's [bands], which starts at line 16.
absl::StatusOr<std::shared_ptr<const Study>> BandedStudy(const std::string& table, Edits edits = {},
                                                         const Sizes& sizes = {}) {
  const std::string bands = absl::StrCat("[bands]\n", table, "\n[reference]");
  edits.emplace_back("[reference]", bands);
  Files files(Edited(edits));
  const absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
  if (!workload.ok()) return workload.status();
  return Study::Create(*workload, sizes, TestDevice(), v1::CACHE_MODE_COLD,
                       v1::OBJECTIVE_END_TO_END);
}

std::optional<Candidate> InBands(const Study& study, int count, const char* wg = "64") {
  return study.Find(study.workload().strategies[0].key,
                    {{"WG", wg}, {"bands", absl::StrCat(count)}});
}

// Returns, for each band, the range of a buffer's elements that it works on and that it keeps.
std::vector<std::string> Pieces(const Study& study, int buffer) {
  std::vector<std::string> pieces;
  const v1::Plan plan = Must(study.PlanOf(study.default_candidate()));
  for (const v1::Band& band : plan.bands()) {
    const v1::Slice& slice = band.slices(buffer);
    const int64_t start = slice.offset_bytes() / 4;
    const int64_t first = start + slice.keep_offset_bytes() / 4;
    std::string& piece =
        pieces.emplace_back(absl::StrCat(start, ":", start + slice.size_bytes() / 4));
    if (slice.keep_bytes() == 0) continue;
    absl::StrAppend(&piece, " keeps ", first, ":", first + slice.keep_bytes() / 4);
  }
  return pieces;
}

constexpr const char* kShapeOfX = "[\"n\"]\nrole = \"in\"";
constexpr const char* kShapeOfY = "[\"n\"]\nrole = \"out\"";

TEST(Banding, AddsTheHaloToInputsAndCropsItFromOutputs) {
  const auto study = Must(BandedStudy("size = 'n'\nhalo = 2\ncounts = [3]"));
  EXPECT_THAT(Pieces(*study, 0), ElementsAre("0:335", "331:668", "664:1000"));
  EXPECT_THAT(Pieces(*study, 1),
              ElementsAre("0:335 keeps 0:333", "331:668 keeps 333:666", "664:1000 keeps 666:1000"));
  const v1::Plan plan = Must(study->PlanOf(study->default_candidate()));
  EXPECT_EQ(plan.bands(1).launches(0).arguments(2).scalar().integer(), 337);
  EXPECT_THAT(plan.source(), testing::Not(HasSubstr("bands")));
  EXPECT_EQ(study->reference().value_or(v1::Plan()).bands_size(), 1);
}

TEST(Banding, CutsBuffersThatAreLongerOrShorterByAConstant) {
  const auto study = Must(
      BandedStudy("size = 'n'\nhalo = 2\ncounts = [2]",
                  {{kShapeOfX, "['n + 6']\nrole = 'in'"}, {kShapeOfY, "['n - 2']\nrole = 'out'"}}));
  EXPECT_THAT(Pieces(*study, 0), ElementsAre("0:508", "498:1006"));
  EXPECT_THAT(Pieces(*study, 1), ElementsAre("0:500 keeps 0:500", "498:998 keeps 500:998"));
}

TEST(Banding, NeedsACandidateToBeValidAtEveryBandsSize) {
  const auto study = Must(BandedStudy("size = 'n'\ncounts = [1, 3, 4, 20]",
                                      {{"constraints = []", "constraints = ['n % 2 == 0']"},
                                       {"[64, 32]", "'[w for w in [64, 32] if w <= n]'"}}));
  EXPECT_FALSE(InBands(*study, 3));
  EXPECT_TRUE(InBands(*study, 4));
  EXPECT_FALSE(InBands(*study, 20));
  EXPECT_TRUE(InBands(*study, 20, "32"));
  EXPECT_EQ(Describe(*study).candidate_count(), 5);
}

TEST(Banding, LeavesOutBandsShorterThanTheHalo) {
  const auto study = Must(BandedStudy("size = 'n'\nhalo = 100"));
  EXPECT_TRUE(InBands(*study, 8));
  EXPECT_FALSE(InBands(*study, 16));
}

TEST(Banding, GivesTheReferenceItsOwnCountWhereTheWholeDoesNotFit) {
  const auto study = Must(BandedStudy("size = 'n'", {}, {{"n", int64_t{3} << 30}}));
  EXPECT_EQ(study->ParamsOf(study->default_candidate()).at("bands"), "8");
  EXPECT_EQ(study->reference().value_or(v1::Plan()).bands_size(), 6);
}

TEST(Banding, RetiresTrialsWithTheHaloButNotWithTheCounts) {
  const auto key = [](const char* table) { return Must(BandedStudy(table))->key(); };
  EXPECT_NE(key("size = 'n'"), key("size = 'n'\nhalo = 1"));
  EXPECT_EQ(key("size = 'n'"), key("size = 'n'\ncounts = [5]"));
}

TEST(Banding, RefusesBadTablesWithTheirLines) {
  const auto refuses = [](const char* table, const Edits& edits, int line, const char* why) {
    EXPECT_THAT(ErrorOf(BandedStudy(table, edits)),
                AllOf(HasSubstr(absl::StrCat("workload.toml:", line, ":")), HasSubstr(why)));
  };
  refuses("halo = 1", {}, 16, "size");
  refuses("size = 'nn'", {}, 17, "did you mean \"n\"");
  refuses("size = 'n'\nhallo = 1", {}, 18, "did you mean \"halo\"");
  refuses("size = 'n'\nhalo = -1", {}, 18, "at least 0");
  refuses("size = 'n'\nhalo = 'n // 2'", {}, 18, "must not use n");
  refuses("size = 'n'\ncounts = [0]", {}, 18, "from 1 to 1024");
  refuses("size = 'n'\ncounts = []", {}, 18, "no values");
  refuses("size = 'n'\ncounts = [1001]", {}, 16, "no band count divides n = 1000");
  refuses("size = 'n'", {{kShapeOfX, "['2 * n']\nrole = 'in'"}}, 9, "give or take a constant");
  refuses("size = 'n'", {{kShapeOfX, "[2, 'n']\nrole = 'in'"}}, 9, "only the first extent");
  refuses("size = 'n'", {{kShapeOfY, "[1]\nrole = 'out'"}}, 12, "each band would overwrite");
  refuses("size = 'n'", {{kShapeOfY, "['n - 1']\nrole = 'out'"}}, 16, "leave gaps");
  refuses("size = 'n'", {{"WG =", "bands ="}}, 29, "rename the parameter");
}

}  // namespace
}  // namespace hone
