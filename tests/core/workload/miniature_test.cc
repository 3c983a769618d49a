#include "core/workload/planning/miniature.h"

#include "core/workload/planning/even_fit.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

int64_t Shrunk(int64_t n, const Edits& edits = {}) {
  const std::shared_ptr<const Study> study = Must(MakeStudy(Edited(edits), {{"n", n}}));
  const SizedPlan small = Must(Shrink(*study, study->default_candidate())).faithful;
  EXPECT_EQ(small.buffers[0].buffer().size_bytes(), 4 * small.sizes.at("n"));
  return small.sizes.at("n");
}

TEST(Miniature, KeepsAnEvenFitEvenAndARaggedOneRagged) {
  EXPECT_EQ(Shrunk(1 << 24), 8192);
  EXPECT_EQ(Shrunk((1 << 24) + 5), 8192 + 5);
  const int64_t thirds = Shrunk(96 * 100'001, {{"[64, 32]", "[96]"}});
  EXPECT_LT(thirds, 10'000);
  EXPECT_EQ(thirds % 96, 0);
}

TEST(Miniature, KeepsTheCandidateValid) {
  EXPECT_EQ(Shrunk(1 << 24, {{"constraints = []", "constraints = ['n > 1000 * WG']"}}), 65536);
  EXPECT_EQ(Shrunk(1 << 24, {{"[64, 32]", "'[n]'"}}), 1 << 24);
}

TEST(Miniature, KeepsSeveralWorkGroups) {
  EXPECT_EQ(Shrunk(1 << 24, {{"\"fast\"\nglobal = [\"n\"]", "'fast'\nglobal = ['n // 1024']"}}),
            2 * 64 * 1024);
}

TEST(Miniature, KeepsAWholeTile) {
  const std::shared_ptr<const Study> study =
      Must(MakeStudy(Edited({{"n = 1000", "n = 4096\nm = 4096"},
                             {"shape = [\"n\"]", "shape = ['m', 'n']"},
                             {"global = [\"n\"]\nlocal = [64]",
                              "global = ['ceil_div(m, 256)', 'n']\nlocal = [1, 64]"}})));
  EXPECT_EQ(Must(Shrink(*study, study->default_candidate())).rough->sizes.at("m"), 256);
}

TEST(Miniature, KeepsAPowerOfTwoWhateverTheTiles) {
  EXPECT_EQ(Shrunk(1 << 24, {{"[64, 32]", "[3]"}}), 8192);
}

TEST(Miniature, KeepsAMultipleOfATileThatOnlyTheSourceStates) {
  const int64_t shrunk = Shrunk(125 * 65536, {{"SCALE 2", "TILE 1000"}});
  EXPECT_LT(shrunk, 50'000);
  EXPECT_EQ(shrunk % 1000, 0);
  EXPECT_EQ(Shrunk(1 << 24, {{"SCALE 2", "MASK 0xffff"}}), 65536);
}

Miniatures OfMatrix(int64_t m, int64_t n) {
  const std::shared_ptr<const Study> study = Must(
      MakeStudy(Edited({{"n = 1000", "n = 1\nm = 1"},
                        {"[64, 32]", "[1]"},
                        {"shape = [\"n\"]", "shape = ['m', 'n']"},
                        {"global = [\"n\"]\nlocal = [64]", "global = ['m', 'n']\nlocal = [8, 8]"}}),
                {{"m", m}, {"n", n}}));
  return Must(Shrink(*study, study->default_candidate()));
}

TEST(Miniature, BreaksARelationOnlyAsFarAsTheWorkIsNotAffordable) {
  const std::shared_ptr<const Study> study =
      Must(MakeStudy(Edited({{"n = 1000", "n = 4096\nm = 4096"},
                             {"[64, 32]", "'[n // 64]'"},
                             {"shape = [\"n\"]", "shape = ['m', 'n']"}})));
  const Candidate candidate = study->default_candidate();
  const double whole = WorkOf(*study, Must(AtStudySizes(*study, candidate)));
  EXPECT_FALSE(Must(Shrink(*study, candidate, whole)).rough.has_value());
  EXPECT_EQ(Must(Shrink(*study, candidate, whole / 2)).rough.value().sizes,
            (Sizes{{"m", 512}, {"n", 4096}}));
}

TEST(Miniature, KeepsHowTheSizesRelate) {
  const Sizes square = OfMatrix(4096, 4096).faithful.sizes;
  EXPECT_LE(square.at("m"), 128);
  EXPECT_EQ(square.at("m"), square.at("n"));
  const Sizes wide = OfMatrix(2048, 4096).faithful.sizes;
  EXPECT_LE(wide.at("m"), 128);
  EXPECT_EQ(2 * wide.at("m"), wide.at("n"));
  const Sizes padded = OfMatrix(4098, 4096).faithful.sizes;
  EXPECT_LE(padded.at("n"), 128);
  EXPECT_EQ(padded.at("m"), padded.at("n") + 2);
}

TEST(EvenFits, RoundUpToWhatARowOfWorkGroupsTakes) {
  const std::shared_ptr<const Study> study = Must(
      MakeStudy(Edited({{"\"fast\"\nglobal = [\"n\"]", "'fast'\nglobal = ['ceil_div(n, 4)']"}})));
  const Candidate& candidate = study->default_candidate();
  const std::vector<EvenFit> fits =
      EvenFits(*study, candidate, Must(AtStudySizes(*study, candidate)));
  ASSERT_EQ(fits.size(), 1);
  EXPECT_EQ(fits[0].constraint, "n % 256 == 0");
  EXPECT_EQ(fits[0].sized.sizes.at("n"), 1024);
  EXPECT_TRUE(EvenFits(*study, candidate, fits[0].sized).empty());
}

}  // namespace
}  // namespace hone
