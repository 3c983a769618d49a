// Tests which plan the exported header chooses.

#include "tests/core/header/exported.h"

namespace hone {
namespace {

using ::testing::StartsWith;

ExportedStudy WinnerWith(const std::shared_ptr<const Workload>& workload, int64_t n,
                         const std::string& wg, const std::string& device = "gpu") {
  return {workload, {{"n", n}}, DeviceNamed(device), "fast", {{"WG", wg}}};
}

Query Scale(int64_t n, const std::string& device = "gpu", bool allow_unchecked = true) {
  return {"scale", {{"n", n}}, device, allow_unchecked};
}

TEST(SpaceChoice, NeverServesAWinnerAt512ThatNeedsDivisibleSizesAt500) {
  const auto declared =
      ReadWorkload(Edited({{"constraints = []", "constraints = ['n % WG == 0']"}}));
  const auto undeclared = ReadWorkload(Edited({{"\"scale\"", "\"bare\""}}));
  // A study at 500 has seen the winner at 512 fail, and has no winner yet.
  const ExportedStudy caught = {.workload = undeclared,
                                .sizes = {{"n", 500}},
                                .device = DeviceNamed("gpu"),
                                .failed = {{"fast", {{"WG", "64"}}}}};
  const ExportedStudy winner = WinnerWith(declared, 512, "64");
  EXPECT_THAT(AskHeader({winner, WinnerWith(undeclared, 512, "64"),
                         WinnerWith(undeclared, 9000, "32"), caught},
                        {Scale(512, "gpu", false),
                         Scale(500),
                         Scale(576),
                         Scale(576, "gpu", false),
                         {"bare", {{"n", 501}}, "gpu", false},
                         {"bare", {{"n", 501}}},
                         {"bare", {{"n", 500}}}}),
              ElementsAre(WinnerAt(winner, winner.sizes), ReferenceAt(winner, {{"n", 500}}),
                          WinnerAt(winner, {{"n", 576}}), StartsWith("REFERENCE"),
                          StartsWith("REFERENCE"), StartsWith("NEIGHBOR unchecked fast [WG=64]"),
                          StartsWith("NEIGHBOR unchecked fast [WG=32]")));
}

TEST(SpaceChoice, NeverServesAReferenceWhereItHasFailed) {
  const auto workload = ReadWorkload(Edited({}));
  const ExportedStudy failure = {.workload = workload,
                                 .sizes = {{"n", 500}},
                                 .device = DeviceNamed("gpu"),
                                 .reference_failed = true};
  EXPECT_THAT(AskHeader({WinnerWith(workload, 512, "64"), failure},
                        {Scale(500, "gpu", false), Scale(500), Scale(501, "gpu", false),
                         Scale(500, "other")}),
              ElementsAre("NO_PLAN", StartsWith("NEIGHBOR"), StartsWith("REFERENCE"),
                          StartsWith("REFERENCE")));
}

TEST(SpaceChoice, TakesTheNearestValidWinnerOfTheDevice) {
  const auto workload = ReadWorkload(Edited(
      {{"constraints = []", "constraints = ['n % WG == 0']"}, {"[64, 32]", "[1, 2, 4, 8]"}}));
  EXPECT_THAT(AskHeader({WinnerWith(workload, 10000, "4"), WinnerWith(workload, 100, "2"),
                         WinnerWith(workload, 100, "1"), WinnerWith(workload, 1000, "8", "café")},
                        {Scale(100), Scale(1000), Scale(1008), Scale(9998), Scale(9999),
                         Scale(100, " \tgpu  "), Scale(100, "gpu 2"), Scale(100, "gp"),
                         Scale(1000, "café"), Scale(1000, "caf\xE9")}),
              ElementsAre(StartsWith("TUNED checked fast [WG=2]"), HasSubstr("WG=2"),
                          HasSubstr("WG=4"), HasSubstr("WG=2"), StartsWith("REFERENCE"),
                          StartsWith("TUNED"), StartsWith("REFERENCE"), StartsWith("REFERENCE"),
                          HasSubstr("WG=8"), StartsWith("REFERENCE")));
}

TEST(SpaceChoice, SaysWhyThereIsNoPlan) {
  const auto plain =
      ReadWorkload(Edited({{"[[reference.launches]]",
                            "[[reference.launches]]\nkernel = 'skipped'\nglobal = ['n // "
                            "8']\nlocal = [4]\nargs = []\n[[reference.launches]]"}}));
  const auto by_device = ReadWorkload(
      Edited({{"\"scale\"", "\"units\""}, {"\"y\"]", "\"y\", \"int(device.compute_units)\"]"}}));
  auto bare = std::make_shared<Workload>(*ReadWorkload(Edited({{"\"scale\"", "\"bare\""}})));
  bare->reference.reset();
  auto bound = std::make_shared<Workload>(*ReadWorkload(
      Edited({{"\"scale\"", "\"bound\""}, {"shape = [\"n\"]", "shape = [1, \"n // 2\", 2]"}})));
  bound->buffers[0].file = DataFile{.array = {.shape = {4, 1, 2}}};
  bound->reference.reset();
  const std::vector<ExportedStudy> winners = {
      WinnerWith(plain, 8, "64"), WinnerWith(by_device, 8, "64"), WinnerWith(bare, 8, "64"),
      WinnerWith(bound, 8, "64")};
  EXPECT_THAT(
      AskHeader(winners, {Scale(-1),
                          Scale(0),
                          Scale(INT64_MAX),
                          Scale(7, "other"),
                          {"units", {{"n", 9}}, "gpu", false},
                          {"units", {{"n", 9}}, "other"},
                          {"bare", {{"n", 9}}, "gpu", false},
                          {"bare", {{"n", int64_t{1} << 60}}},
                          {"bound", {{"n", 9}}},
                          {"bound", {{"n", 10}}, "gpu", false},
                          {"bound", {{"n", 4}}, "gpu", false}}),
      ElementsAre("NEGATIVE_SIZE", "BAD_SIZES", "BAD_SIZES", ReferenceAt(winners[0], {{"n", 7}}),
                  ReferenceAt(winners[1], {{"n", 9}}), "NO_PLAN", "NO_PLAN", "BAD_SIZES",
                  StartsWith("NEIGHBOR"), "FIXED_SHAPE", "FIXED_SHAPE"));
}

TEST(SpaceChoice, RefusesWhatIsNoCandidate) {
  const auto workload =
      ReadWorkload(Edited({{"constraints = []", "constraints = ['n % WG == 0']"}}));
  EXPECT_THAT(ErrorOf(WriteHeader({WinnerWith(workload, 64, "7")}, "hone")),
              HasSubstr("values of WG"));
  EXPECT_THAT(ErrorOf(WriteHeader({WinnerWith(workload, 65, "64")}, "hone")),
              HasSubstr("rules out"));
  EXPECT_THAT(ErrorOf(WriteHeader({{workload, {}, DeviceNamed("gpu"), "gone"}}, "hone")),
              HasSubstr("no strategy \"gone\""));
}

}  // namespace
}  // namespace hone
