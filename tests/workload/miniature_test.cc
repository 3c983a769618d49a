#include "daemon/workload/miniature.h"

#include "tests/support/studies.h"

namespace hone {
namespace {

int64_t Shrunk(int64_t n, const Edits& edits = {}) {
  const std::shared_ptr<const Study> study = Must(MakeStudy(Edited(edits), {{"n", n}}));
  const SizedPlan small = Must(Miniature(*study, study->default_candidate()));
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
  EXPECT_EQ(Must(Miniature(*study, study->default_candidate())).sizes.at("m"), 256);
}

}  // namespace
}  // namespace hone
