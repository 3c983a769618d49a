// The parts of a manifest that hone.tune writes: [caller], [tables] and variants.

#include <array>
#include <bit>

#include "tests/support/studies.h"

namespace hone {
namespace {

constexpr const char* kLastLine = "\"int(n)\"]";

Bundle WithCaller(const std::string& keys) {
  const std::string ending = absl::StrCat(kLastLine, "\n[caller]\n", keys);
  return Edited({{"fill = \"uniform(-1, 1)\"\n", ""}, {kLastLine, ending}});
}

Bundle WithTable(const std::array<double, 2>& numbers, Edits edits) {
  edits.emplace_back(kLastLine, "'int(n)']\n[tables]\nwidths = 'widths.npy'");
  Bundle bundle = Edited(edits);
  const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n";
  const auto bytes = std::bit_cast<std::array<char, sizeof numbers>>(numbers);
  bundle.files["widths.npy"] = std::string("\x93NUMPY\x01\x00", 8) +
                               static_cast<char>(header.size()) + '\0' + header +
                               std::string(bytes.begin(), bytes.end());
  return bundle;
}

v1::Plan PlanWith(const Study& study, const std::string& group) {
  return Must(
      study.PlanOf(study.Find(study.workload().strategies[0].key, {{"WG", group}}).value()));
}

TEST(Caller, ItsAnswersReplaceTheReference) {
  const auto study = Must(MakeStudy(WithCaller("functions = 'f'\nanswers = ['y']")));
  EXPECT_EQ(study->reference_kind(), v1::REFERENCE_KIND_CALLER);
  EXPECT_FALSE(study->reference());
}

TEST(Caller, DrawsAreDataSetsOnlyWhereItHasFreshInputs) {
  const Bundle bundle = WithCaller("functions = 'f'\nverdicts = ['y']\nfresh = 'n == 8'");
  EXPECT_EQ(Must(MakeStudy(bundle, {{"n", 8}}))->DataSetsIn(6), 6);
  EXPECT_EQ(Must(MakeStudy(bundle, {{"n", 9}}))->DataSetsIn(6), 1);
}

TEST(Caller, TheKindOfCheckMakesAnotherStudyAndItsFunctionsDoNot) {
  const auto key = [](const char* keys) { return Must(MakeStudy(WithCaller(keys)))->key(); };
  EXPECT_EQ(key("functions = 'f'\nanswers = ['y']"), key("functions = 'g'\nanswers = ['y']"));
  EXPECT_NE(key("functions = 'f'\nanswers = ['y']"), key("functions = 'f'\nverdicts = ['y']"));
}

TEST(Tables, GiveLaunchesTheirValuesAndRetireTrialsOnlyThroughThose) {
  const Edits in_launch = {{"local = [64]", "local = ['widths[WG // 64]']"}};
  const auto study = Must(MakeStudy(WithTable({8, 16}, in_launch)));
  EXPECT_THAT(PlanWith(*study, "32").launches(0).local_size(), ElementsAre(8));
  EXPECT_THAT(PlanWith(*study, "64").launches(0).local_size(), ElementsAre(16));

  const auto key = [](const Bundle& bundle) {
    return Must(MakeStudy(bundle))->workload().strategies[0].key;
  };
  EXPECT_NE(key(WithTable({8, 16}, in_launch)), key(WithTable({8, 32}, in_launch)));
  const Edits in_constraint = {{"constraints = []", "constraints = ['widths[WG // 64] > 8']"}};
  EXPECT_EQ(key(WithTable({8, 16}, in_constraint)), key(WithTable({9, 16}, in_constraint)));
}

TEST(Variants, EachCandidateGetsOnlyItsOwnPart) {
  const auto study =
      Must(MakeStudy(Edited({{"constraints = []", "variant = 'WG // 64'"},
                             {"// fast\n", "int first;\n#pragma hone variant\nint second;\n"}})));
  EXPECT_THAT(PlanWith(*study, "32").source(),
              testing::AllOf(HasSubstr("#define SCALE"), HasSubstr("first"),
                             testing::Not(HasSubstr("second"))));
  EXPECT_THAT(PlanWith(*study, "64").source(),
              testing::AllOf(HasSubstr("second"), testing::Not(HasSubstr("first"))));
}

TEST(GeneratedManifests, AreRefusedWithTheCause) {
  const std::vector<std::pair<Bundle, std::string>> cases = {
      {WithCaller("answers = ['y']"), "functions"},
      {WithCaller("functions = 'f'\nanswers = ['z']"), R"(unknown buffer "z")"},
      {WithCaller("functions = 'f'\nanswers = ['x']"), "x is not an output"},
      {WithCaller("functions = 'f'\nanswers = ['y']\nverdicts = ['y']"), "listed twice"},
      {WithCaller("functions = 'f'\nscratch = ['y']"), "every output is scratch"},
      {Edited({{kLastLine, "'int(n)']\n[caller]\nfunctions = 'f'"}}), "there can be no fill"},
      {Edited({{kLastLine, "'int(n)']\n[tables]\nn = 'n.npy'"}}), "already a size's name"},
      {Edited({{"constraints = []", "variant = 'n'"}}), "may use only the parameters"},
      {Edited({{"constraints = []", "variant = 'WG'"}}), "the source has 1 variants"}};
  for (const auto& [bundle, message] : cases)
    EXPECT_THAT(ErrorOf(MakeStudy(bundle)), HasSubstr(message));
}

}  // namespace
}  // namespace hone
