#include "absl/strings/str_join.h"
#include "core/exchange/toml.h"
#include "core/workload/describe.h"
#include "core/workload/manifest/t1_reader.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

constexpr const char* kT1 = R"json({
"ConfigurationSpace": {
  "TuningParameters": [
    {"Name": "block_size_x", "Type": "uint", "Values": "[2**i for i in range(5, 10)]"},
    {"Name": "TILE", "Type": "int", "Values": "[3, 1]"},
    {"Name": "EPS", "Type": "float", "Values": "[1, 1e-9]"},
    {"Name": "T", "Type": "string", "Values": "['float4']"},
    {"Name": "ON", "Type": "bool", "Values": "[True]"}],
  "Conditions": [
    {"Parameters": [], "Expression": "32 <= block_size_x * TILE <= 512"}]},
"KernelSpecification": {
  "Language": "OpenCL", "KernelName": "scale", "KernelFile": "k/scale.cl",
  "CompilerOptions": ["", "-DX=1"], "SharedMemory": 0,
  "GlobalSize": {"X": "3072 // TILE * defaultSize"},
  "LocalSize": {"X": "block_size_x"},
  "Arguments": [
    {"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 4, "FillValue": 0},
    {"Type": "float2", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 5,
     "FillType": "Random", "FillValue": 2.5},
    {"Type": "int32", "MemoryType": "Scalar", "FillValue": 16777217}]}})json";

Bundle T1(const Edits& edits = {}) {
  std::string text = kT1;
  for (const auto& edit : edits) {
    if (absl::StrReplaceAll({edit}, &text) == 0)
      throw std::runtime_error("an edit matches nothing");
  }
  return {"t.json",
          {{"t.json", text},
           {"k/scale.cl", "// grid_size_x block_size_y kernel_tuner\n"},
           {"raw.bin", std::string("\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0", 16)}}};
}

// Adds members to KernelSpecification, on line 16.
Bundle T1With(const std::string& members, Edits edits = {}) {
  const std::string replacement = members + ", \"Arguments\"";
  edits.emplace_back("\"Arguments\"", replacement);
  return T1(edits);
}

v1::Plan FirstPlan(Bundle bundle) {
  const auto study = Must(MakeStudy(std::move(bundle)));
  return Must(study->PlanOf(study->default_candidate()));
}

v1::CheckWorkloadResponse Counted(Bundle bundle) {
  Files files(std::move(bundle));
  return Must(CountCandidates(Must(ReadManifest(files)), {}, TestDevice()));
}

std::string NoticesOf(Bundle bundle) {
  return absl::StrJoin(Counted(std::move(bundle)).notices(), "\n");
}

TEST(T1, AScalarMayBeAVectorRawBytesOrRandom) {
  const auto third = [](const char* type, const char* fill) {
    return FirstPlan(T1({{"int32", type}, {R"("FillValue": 16777217)", fill}}))
        .launches(0)
        .arguments(2);
  };
  EXPECT_EQ(third("float2", R"("FillValue": 2)").packed().data(),
            std::string("\0\0\0\x40\0\0\0\x40", 8));
  EXPECT_EQ(third("custom", R"("FillType": "BinaryRaw", "DataSource": "raw.bin")").packed().data(),
            T1().files.at("raw.bin"));
  EXPECT_EQ(third("int32", R"("FillType": "Random", "FillValue": 9)").callers_scalar(), "arg2");
}

TEST(T1, KeepsEveryBitOfAUint64) {
  const v1::Plan plan = FirstPlan(T1({{"int32", "uint64"}, {"16777217", "18446744073709551613"}}));
  EXPECT_EQ(plan.launches(0).arguments(2).scalar().integer(), -3);

  const auto study = Must(MakeStudy(
      T1With(R"("ReferenceArguments": [{"TargetName": "y", "FillValue": 9223372036854775809}])",
             {{R"("Name": "y", "Type": "float")", R"("Name": "y", "Type": "uint64")"}})));
  EXPECT_EQ(study->workload().buffers[0].expected->array.bytes.substr(0, 8),
            std::string("\1\0\0\0\0\0\0\x80", 8));
}

TEST(T1, LaunchesAsKttDoes) {
  const v1::Plan plan = FirstPlan(T1());
  EXPECT_THAT(plan.source(), HasSubstr("#define block_size_x 32\n#define TILE 3\n#define EPS 1.0\n"
                                       "#define T float4\n#define ON 1\n"));
  EXPECT_EQ(plan.build_options(), "-DX=1");
  EXPECT_THAT(plan.launches(0).global_size(), ElementsAre(1024));
  EXPECT_THAT(plan.launches(0).local_size(), ElementsAre(32));
  EXPECT_EQ(plan.launches(0).arguments(2).scalar().integer(), 16777217);
  EXPECT_EQ(plan.buffers(0).role(), v1::BUFFER_ROLE_INOUT);
  EXPECT_EQ(plan.buffers(1).size_bytes(), 40);
  EXPECT_EQ(Must(MakeStudy(T1()))->buffers()[1].fills(0), "uniform(0, 2.5)");
  EXPECT_EQ(Counted(T1()).candidate_count(), 16);
  EXPECT_EQ(NoticesOf(T1({{"float2", "float"}})),
            "t.json is read as T1 in KTT's dialect, since it has no ProblemSize");

  const v1::Launch groups =
      FirstPlan(T1With(R"("GlobalSizeType": "CUDA")", {{"Memory\": 0", "Memory\": 64"}}))
          .launches(0);
  EXPECT_THAT(groups.global_size(), ElementsAre(1024 * 32));
  EXPECT_EQ(groups.arguments(3).local_bytes(), 64);
}

TEST(T1, LaunchesAsKernelTunerDoesUnlessToldOtherwise) {
  const Bundle bundle =
      T1With(R"("ProblemSize": [1000, "TILE * 2.5"], "GridDivX": ["block_size_x", "TILE"])",
             {{"\"Size\": 4", "\"Size\": \"ProblemSize[0] + max(TILE)\""}});
  const v1::Plan plan = FirstPlan(bundle);
  EXPECT_THAT(plan.launches(0).global_size(), ElementsAre(11 * 32, 7));
  EXPECT_THAT(plan.launches(0).local_size(), ElementsAre(32, 1));
  EXPECT_THAT(plan.buffers(0).shape(), ElementsAre(1003));
  EXPECT_EQ(plan.build_options(),
            "-Dkernel_tuner=1 -Dgrid_size_x=((1000-1)/(block_size_x*TILE)+1) -Dblock_size_y=1");
  EXPECT_EQ(Must(MakeStudy(bundle))->buffers()[1].fills(0), "normal(0, 1)");
  EXPECT_EQ(Counted(bundle).candidate_count(), 14);  // The device holds no group of 512.
  EXPECT_THAT(NoticesOf(bundle), AllOf(HasSubstr("in Kernel Tuner's dialect"),
                                       HasSubstr("t.json:13: CompilerOptions are ignored")));

  Files files(bundle);
  Must(SetT1Dialect(files, "kt"));
  Must(SetT1Dialect(files, "ktt"));
  Must(ReadManifest(files));
  EXPECT_THAT(FirstPlan(files.used()).launches(0).global_size(), ElementsAre(1024));
  EXPECT_THAT(NoticesOf(files.used()), HasSubstr("KTT's dialect, as asked"));

  const Bundle undeclared =
      T1With(R"("ProblemSize": 10)",
             {{"\"Name\": \"block_size_x", "\"Name\": \"B"}, {"block_size_x *", "B *"}});
  EXPECT_THAT(FirstPlan(undeclared).launches(0).global_size(), ElementsAre(2560));
  EXPECT_THAT(NoticesOf(undeclared),
              HasSubstr("t.json:15: LocalSize.X is \"block_size_x\", which"));
}

TEST(T1, TurnsRawDataAndReferencesIntoAManifestOfTheSameStudy) {
  Files files(T1With(
      R"("ReferenceArguments": [{"TargetName": "y", "FillType": "Generator", "DataSource": "i / 2",
         "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}])",
      {{"float2", "int32"}, {"\"Random\"", R"("BinaryRaw", "DataSource": "raw.bin")"}}));
  const auto study = Must(Study::Create(Must(ReadManifest(files)), {}, TestDevice()));
  const std::vector<BufferSpec>& buffers = study->workload().buffers;
  const std::array<float, 4> halves = {0, 0.5, 1, 1.5};
  EXPECT_EQ(buffers[0].expected->array.bytes,
            std::string(reinterpret_cast<const char*>(&halves), 16));
  EXPECT_EQ(buffers[1].file->array.bytes, files.used().files.at("raw.bin"));
  EXPECT_EQ(study->buffers()[0].rtol(), 0.01);
  EXPECT_EQ(study->reference_kind(), v1::REFERENCE_KIND_EXPECTED);
  EXPECT_EQ(files.used().files.size(), 3);

  Bundle converted{.files = files.derived()};
  converted.files.insert(*files.used().files.find("k/scale.cl"));
  const auto again = Must(MakeStudy(converted));
  EXPECT_EQ(again->key(), study->key());
  EXPECT_EQ(again->workload().strategies[0].key, study->workload().strategies[0].key);
}

TEST(T1, QuotesAnyTextOnOneLineOfTheManifest) {
  EXPECT_EQ(TomlString("a'é"), "\"a'é\"");
  for (const std::string text : {"", "\"\\", "a\n\t\r\x01\x7f", "\u2028é\n"}) {
    EXPECT_THAT(TomlString(text), testing::Not(HasSubstr("\n")));
    EXPECT_EQ(Must(ParseToml("f", "key = " + TomlString(text)))["key"].value<std::string>(), text);
  }
}

TEST(T1, CudaCountsBlocksAndNamesTemplates) {
  const v1::Launch in_opencl = FirstPlan(T1({})).launches(0);
  Files files(T1(
      {{"OpenCL", "CUDA"}, {"\"scale\"", R"("a::scale", "KernelTypeNames": ["int", "float"])"}}));
  const auto study = Must(Study::Create(Must(ReadManifest(files)), {}, std::nullopt));
  const v1::Plan plan = Must(study->PlanOf(study->default_candidate()));
  EXPECT_EQ(plan.language(), v1::LANGUAGE_CUDA);
  EXPECT_EQ(plan.launches(0).kernel(), "a::scale<int, float>");
  EXPECT_EQ(plan.launches(0).global_size(0), in_opencl.global_size(0) * in_opencl.local_size(0));
}

TEST(T1, CountsWhatItCannotRun) {
  const Bundle hip = T1({{"OpenCL", "HIP"}, {"Scalar", "Symbol"}, {"\"scale\"", "\"scale<int>\""}});
  const Bundle lost = T1({{"k/scale.cl", "gone.cl"}});
  for (const auto& [bundle, cause] :
       {std::pair(hip, "t.json:12: the Language is HIP, and Hone runs OpenCL and CUDA only"),
        std::pair(lost, "t.json:12: the KernelFile cannot be run: there is no file \"gone.cl\"")}) {
    EXPECT_EQ(Counted(bundle).candidate_count(), 16);
    EXPECT_THAT(NoticesOf(bundle), HasSubstr(cause));
    EXPECT_THAT(ErrorOf(MakeStudy(bundle)), HasSubstr(cause));
  }
}

TEST(T1, PointsOutWhatItDoesNotApply) {
  const std::string notices = NoticesOf(T1With(
      R"("Device": {"DeviceId": 1}, "SimulationInput": "x", "Profiling": true)",
      {{"Conditions", "Condition"},
       {"\"Size\": 5", "\"Size\": 5, \"RandomSeed\": 1"},
       {"\"ConfigurationSpace\"",
        R"("Budget": [{"Type": "ConfigurationCount", "BudgetValue": 7}],)"
        R"("Search": {"Name": "Random"}, "General": {"OutputFile": "o"}, "ConfigurationSpace")"}}));
  for (const char* text :
       {R"(t.json:9: the key "Condition" in ConfigurationSpace is ignored; did you mean "Cond)",
        "--trials 7", "--search random", "OutputFile", "t.json:16: Device", "SimulationInput",
        "Profiling", "t.json:18: RandomSeed", "KTT makes them floats"}) {
    EXPECT_THAT(notices, HasSubstr(text));
  }
}

TEST(T1, NamesTheLineAndCauseOfAnError) {
  const std::string deep(100, '[');
  const std::vector<std::pair<Edits, std::string>> cases = {
      {{{"\"[3, 1]\"}", "\"[3, 1]\",}"}}, "t.json:5: this is not valid JSON"},
      {{{"\"[3, 1]\"", deep}}, "t.json:5: values are nested deeper"},
      {{{"[3, 1]", "__import__('os')"}}, "t.json:5: in Values: unknown function"},
      {{{"[3, 1]", "[3, 1.5]"}}, "t.json:5: TILE has the Type int, but one of its Values is 1.5"},
      {{{"[3, 1]", "[$tile]"}}, "KTT's $name placeholders"},
      {{{"\"EPS\"", "\"TILE\""}}, "t.json:6: two parameters are named \"TILE\""},
      {{{"* TILE <=", "* TILES <="}}, "t.json:10: in Expression: unknown name \"TILES\""},
      {{{"\"block_size_x\"}", "\"WG\"}"}}, "t.json:15: in LocalSize.X: unknown name \"WG\""},
      {{{"\"Size\": 4", "\"Size\": 4, \"Size\": 8"}}, "t.json:17: Size is given twice"},
      {{{"\"Size\": 4", "\"Size\": 0\n"}}, "t.json:17: Size is 0"},
      {{{"float2", "flaot"}}, "t.json:18: unknown Type \"flaot\"; did you mean \"float\"?"},
      {{{"\"Random\"", "\"Script\""}}, "t.json:19: the FillType Script is not supported"},
      {{{"\"Random\"", R"("BinaryRaw", "DataSource": "/raw.bin")"}},
       "t.json:19: \"/raw.bin\" lies"},
      {{{"Scalar", "Symbol"}}, "t.json:20: OpenCL has no Symbol memory"},
      {{{"ConfigurationSpace", "results"}}, "t.json:1: this holds T4 results"},
      {{{"\"Size\": 4", "\"Size\": 1e12"},
        {"\"Arguments\"",
         R"("ReferenceArguments": [{"TargetName": "y", "FillValue": 1}], "Arguments")"}},
       "t.json:16: Constant and Generator references may have"},
      {{{"\"Size\": 4", "\"Size\": 1e6"},
        {"\"Arguments\"", R"x("ReferenceArguments": [{"TargetName": "y", "FillType": "Generator",
          "DataSource": "max(range(10**5))"}], "Arguments")x"}},
       "t.json:17: \"max(range(10**5))\" takes too long"},
      // These arise in the manifest's reader, or after it.
      {{{"-DX=1", "-I/tmp"}}, "t.json:13: "},
      {{{"* TILE <=", "// (TILE - 1) <="}}, "t.json:10: "},
      {{{"3072 //", "1000 /"}}, "t.json:14: \"1000 / TILE * 1\" is 333."},
      {{{"16777217", "4294967296"}}, "t.json:20: \"4294967296\" is 4294967296, which overflows"}};
  for (const auto& [edits, text] : cases)
    EXPECT_THAT(ErrorOf(MakeStudy(T1(edits))), HasSubstr(text));
}

}  // namespace
}  // namespace hone
