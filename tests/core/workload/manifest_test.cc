#include <algorithm>

#include "core/workload/describe.h"
#include "core/workload/source/source.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

std::string Refusal(const Edits& edits, const Sizes& sizes = {}) {
  return ErrorOf(MakeStudy(Edited(edits), sizes));
}

v1::Plan DefaultPlan(Bundle bundle) {
  const auto study = Must(MakeStudy(std::move(bundle)));
  return Must(study->PlanOf(study->default_candidate()));
}

std::string SourceWith(const std::map<std::string, std::string>& files) {
  Bundle bundle = Edited();
  for (const auto& [path, content] : files) bundle.files[path] = content;
  const auto study = MakeStudy(bundle);
  return study.ok() ? (*study)->workload().strategies[0].source : ErrorOf(study);
}

TEST(Manifest, PlansLaunchesScratchAndMacros) {
  const v1::Plan plan = DefaultPlan(
      Edited({{"WG = [64, 32]",
               "WG = [64, 32]\nT = ['float4']\nEPS = [1e-9]\nA = [2.0]\nON = [true]\n"
               "[strategies.scratch.tmp]\ntype = 'double'\nshape = ['WG', 'n / 4']"},
              {"\"int(n)\"", "'tmp', 'local(4 * WG)', 'float(1 / 4)', 'uchar(n // 10)'"}}));
  EXPECT_THAT(plan.source(),
              testing::StartsWith("#define WG 64\n#define T float4\n#define EPS 1e-09\n"
                                  "#define A 2.0\n#define ON 1\n#line 1 \"fast.cl\""));
  EXPECT_EQ(plan.scratch(0).size_bytes(), 8 * 64 * 250);
  const v1::Launch& launch = plan.launches(0);
  EXPECT_THAT(launch.global_size(), ElementsAre(1024));
  EXPECT_EQ(launch.arguments(2).buffer(), "tmp");
  EXPECT_EQ(launch.arguments(3).local_bytes(), 256);
  EXPECT_EQ(launch.arguments(4).scalar().real(), 0.25);
  EXPECT_EQ(launch.arguments(5).scalar().integer(), 100);
}

TEST(Manifest, ReadsFilesAsWindowsSavesThem) {
  Bundle windows = Edited({{"lib/scale.h", "lib\\scale.h"}});
  for (auto& [path, content] : windows.files) {
    content = "\xEF\xBB\xBF" + absl::StrReplaceAll(content, {{"\n", "\r\n"}});
  }
  EXPECT_EQ(DefaultPlan(windows).DebugString(), DefaultPlan(Edited()).DebugString());
  EXPECT_THAT(SourceWith({{"fast.cl", "// caf\xE9\nint x; // \xE9"}}), HasSubstr("\nint x;"));
  EXPECT_EQ(SourceWith({{"fast.cl", std::string("\xFF\xFEi\0n\0", 6)}}),
            SourceWith({{"fast.cl", "in"}}));
  EXPECT_THAT(SourceWith({{"fast.cl", std::string("i\0n\0", 4)}}), HasSubstr("save it as UTF-8"));
}

TEST(Manifest, NamesTheLineAndTheNearestSpelling) {
  const std::vector<std::pair<Edits, std::string>> cases = {
      {{{"constraints", "constrains"}},
       R"(workload.toml:25: unknown key "constrains" in strategies; did you mean "constraints"?)"},
      {{{"= []", "= ['W_G > 1']"}},
       R"(workload.toml:25: in constraints: unknown name "W_G"; did you mean "WG"?)"},
      {{{"= []", "= ['device.local_memsize > 1']"}}, R"(did you mean "device.local_mem_size"?)"},
      {{{"\"y\", \"int", "\"yy\", \"int"}}, R"(:32: unknown buffer "yy"; did you mean "y"?)"},
      {{{"int(n)", "n"}}, R"x(did you mean "int(n)"?)x"},
      {{{"\"float\"", "\"float32\""}}, R"(:8: unknown type "float32"; did you mean "float"?)"},
      {{{"\"out\"", "\"output\""}}, R"(did you mean "out"?)"},
      {{{"fill = ", "# "}}, "needs either fill or file"},
      {{{"\"fast.cl\"", "\"gone.cl\""}}, R"(:24: there is no file "gone.cl")"},
      {{{"[[strategies]]", "[strategies]"}}, "[[two brackets]]"},
      {{{"local = [64]", "local = [8, 8]"}}, "as many dimensions"},
      {{{"WG = ", "n = "}}, "already a size's name"},
      {{{"[64, 32]", "'64'"}}, "must give a list"},
      {{{"n = 1000", "n = = 1"}}, "workload.toml:3: "},
      {{{"constraints = []", "options = '-I /usr'"}}, "-I is not supported"}};
  for (const auto& [edits, message] : cases) EXPECT_THAT(Refusal(edits), HasSubstr(message));
}

TEST(Manifest, RefusesBadSizes) {
  EXPECT_THAT(Refusal({}, {{"N", 5}}), HasSubstr(R"(no size "N"; did you mean "n"?)"));
  EXPECT_THAT(Refusal({}, {{"n", -1}}), HasSubstr("must not be negative"));
  EXPECT_THAT(Refusal({}, {{"n", 0}}), HasSubstr("must be at least 1"));
  EXPECT_THAT(Refusal({}, {{"n", INT64_MAX}}), HasSubstr("overflows"));
  EXPECT_THAT(Refusal({}, {{"n", int64_t{1} << 31}}), HasSubstr("allocates at most 4.0 GiB"));
  EXPECT_THAT(Refusal({{"\"in\"", "\"inout\""}}, {{"n", 1'000'000'000}}),
              HasSubstr("need 18.6 GiB"));
  EXPECT_THAT(Refusal({{"int(n)", "short(n)"}}, {{"n", 40000}}), HasSubstr("overflows short"));
}

TEST(Manifest, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(SourceWith({{"fast.cl", std::string(2 << 20, ' ')}}), HasSubstr("limit of 1 MiB"));
  std::string dotted = "a";
  for (int k = 0; k < 100'000; ++k) dotted += ".a";
  EXPECT_THAT(SourceWith({{"workload.toml", dotted + " = 1"}}), HasSubstr("at most 10000 dots"));
  std::map<std::string, std::string> doubling = {{"fast.cl", "#include \"0\""}, {"30", ""}};
  for (int k = 0; k < 30; ++k) {
    doubling[absl::StrCat(k)] =
        absl::StrCat("#include \"", k + 1, "\"\n#include \"", k + 1, "\"\n");
  }
  EXPECT_THAT(SourceWith(doubling), HasSubstr("limit of 2 MiB"));
  const std::string long_kernel = "kernel = '" + std::string(20'000, 'k') + "'";
  Files banded(Edited({{"[cost]", "[bands]\nsize = 'n'\ncounts = [1000]\n[cost]"},
                       {"kernel = \"fast\"", long_kernel}}));
  EXPECT_THAT(ErrorOf(Study::Create(Must(ReadManifest(banded)), {}, TestDevice(), {},
                                    v1::OBJECTIVE_END_TO_END)),
              HasSubstr("in 1000 bands is larger than the limit of 16 MiB"));
}

TEST(Manifest, AnEmptySpaceNamesItsConstraint) {
  EXPECT_THAT(Refusal({{"= []", "= ['WG > 8', 'WG > n']"}}),
              HasSubstr("fast: workload.toml:25: constraint \"WG > n\""));
}

TEST(Manifest, CountsWithoutADeviceByLeavingOutItsConstraints) {
  Files files(Edited(
      {{"= []", "= ['WG * 8 <= device.max_work_group_size']"}, {"[64, 32]", "[64, 32, 32, 16]"}}));
  const std::shared_ptr<const Workload> workload = Must(ReadManifest(files));
  EXPECT_EQ(Must(CountCandidates(workload, {}, std::nullopt)).candidate_count(), 3);
  EXPECT_EQ(Must(CountCandidates(workload, {}, TestDevice())).candidate_count(), 2);
}

TEST(Manifest, CheckingTriesTheFillsAndThePlans) {
  const auto check = [](const Edits& edits) {
    Files files(Edited(edits));
    return CountCandidates(Must(ReadManifest(files)), {}, std::nullopt);
  };
  EXPECT_THAT(ErrorOf(check({{"uniform(-1, 1)", "1 / (n - 1 - i)"}})), HasSubstr("i=999"));
  EXPECT_THAT(Must(check({{"local = [64]", "local = ['WG - 32']"}})).notices(),
              ElementsAre(HasSubstr("fast WG=32 cannot be launched")));
}

TEST(Includes, AreFoundBesideTheIncluderAndThenTheManifest) {
  EXPECT_THAT(SourceWith({{"lib/scale.h", "#include \"near.h\"\n # include <far.h> // why\n"},
                          {"lib/near.h", "NEAR"},
                          {"near.h", "WRONG"},
                          {"far.h", "FAR"}}),
              AllOf(HasSubstr("\"lib/near.h\"\nNEAR"), HasSubstr("\"far.h\"\nFAR")));
}

TEST(Includes, MayBeMissingWhereTheyAreCommentedOutOrConditional) {
  EXPECT_THAT(
      SourceWith({{"fast.cl", "/*\n#include \"a.h\"\n*/\n#ifdef X\n#include <b.h>\n#endif"}}),
      HasSubstr("#error there is no file \"b.h\""));
  EXPECT_THAT(SourceWith({{"fast.cl", "\n#include \"a.h\""}}),
              HasSubstr("fast.cl:2: there is no file \"a.h\""));
}

TEST(Includes, KeepTheirLineNumbersInALogThatIgnoresThem) {
  const std::string source = DefaultPlan(Edited()).source();
  const auto place = [&](const std::string& text) {
    const std::string before = source.substr(0, source.find(text));
    return absl::StrCat("<kernel>:", std::ranges::count(before, '\n') + 1, ":");
  };
  EXPECT_EQ(RestoreLineNumbers(place("SCALE") + "9: a\n" + place("// fast") + "1: b", source),
            "lib/scale.h:1:9: a\nfast.cl:2:1: b");
}

TEST(Includes, StayWithinTheWorkload) {
  for (const char* line :
       {"#include \"../x.h\"", "#include \"/etc/hosts\"", "#include \"lib/../../x\""}) {
    EXPECT_THAT(SourceWith({{"fast.cl", line}}), HasSubstr("outside the manifest's folder"));
  }
}

// Whether a trial of the default candidate is still current after the edits.
bool Survives(const Edits& edits, const v1::Device& device = TestDevice()) {
  const auto before = Must(MakeStudy(Edited()));
  const auto after = Must(MakeStudy(Edited(edits), {}, device));
  const Candidate& candidate = before->default_candidate();
  return before->key() == after->key() &&
         after->Find(before->StrategyOf(candidate).key, before->ParamsOf(candidate));
}

TEST(Identity, ChangesWithAllThatCouldChangeATrial) {
  for (const Edits& edits : std::vector<Edits>{{{"// fast", "// faster"}},
                                               {{"SCALE 2", "SCALE 3"}},
                                               {{"// plain", "// other"}},
                                               {{"constraints = []", "options = '-w'"}},
                                               {{"\"out\"", "\"out\"\nrtol = 0.1"}},
                                               {{"uniform(-1, 1)", "uniform(0, 1)"}},
                                               {{"local = [64]", "local = [32]"}},
                                               {{"n = 1000", "n = 999"}}}) {
    EXPECT_FALSE(Survives(edits)) << edits[0].second;
  }
  v1::Device updated = TestDevice();
  updated.set_driver_version("2");
  EXPECT_FALSE(Survives({}, updated));
}

TEST(Identity, IgnoresWhatCouldNotChangeATrial) {
  EXPECT_TRUE(Survives({{"[64, 32]", "[128, 64, 32]"}}));
  EXPECT_TRUE(Survives({{"= []", "= ['WG > 40']  # comment"}}));
  EXPECT_TRUE(Survives({{"flops = \"n\"", "flops = \"2 * n\""}}));
}

}  // namespace
}  // namespace hone
