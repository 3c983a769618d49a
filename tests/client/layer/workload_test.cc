#include "client/capture/workload.h"

#include <cmath>
#include <random>

#include "absl/strings/str_replace.h"
#include "client/capture/arguments.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/study.h"
#include "tests/support/results.h"

namespace hone::capture {
namespace {

using layer::ArgumentRecord;

const layer::Shape kShape{.dimensions = 2, .global = {12, 7}};
const ArgumentRecord kOutput{
    .kind = ArgumentRecord::Kind::kBuffer, .name = "in", .type = "float4*", .size_bytes = 16};

Kernel KernelWith(const std::string& options, const std::string& source = "kernel void k() {}") {
  return Kernel::Read({.name = "k",
                       .sources = layer::GatherSources(source, options, "/no/such/folder"),
                       .options = options,
                       .most_work_items = 16,
                       .most_extents = {6, 16, 16}});
}

absl::StatusOr<Bundle> Capture(const Kernel& kernel, std::vector<ArgumentRecord> arguments,
                               layer::SessionMode mode = layer::SessionMode::kRecord) {
  return MakeWorkload(kernel, kShape,
                      {{{.arguments = std::move(arguments)},
                        [](size_t) { return std::string("0123456789abcdef"); }}},
                      mode);
}

std::shared_ptr<const Study> StudyOf(Bundle bundle) {
  Files files(std::move(bundle));
  return Must(
      Study::Create(Must(ReadManifest(files)), {}, {}, v1::CACHE_MODE_COLD, v1::OBJECTIVE_TIME));
}

TEST(CapturedWorkload, OffersExactlyTheValidWorkGroupsAfterTheDriversChoice) {
  const Kernel kernel = KernelWith("");
  const auto study = StudyOf(Must(Capture(kernel, {kOutput}, layer::SessionMode::kRun)));
  EXPECT_TRUE(Must(study->PlanOf(study->default_candidate())).launches(0).local_size().empty());
  std::vector<layer::Extents> offered;
  for (uint64_t k = 0; k < static_cast<uint64_t>(study->spaces()[1].size()); ++k) {
    const v1::Launch launch = Must(study->PlanOf({1, study->spaces()[1].At(k)})).launches(0);
    EXPECT_THAT(launch.global_size(), ElementsAre(12, 7));
    std::ranges::copy(launch.local_size(), offered.emplace_back().begin());
  }
  std::vector<layer::Extents> allowed;
  for (uint64_t k = 0; k < 20 * 20 * 2; ++k) {
    const layer::Extents local = {k / 40, k / 2 % 20, k % 2};
    if (kernel.Allows(kShape, local)) allowed.push_back(local);
  }
  EXPECT_EQ(offered, allowed);
  EXPECT_EQ(offered.size(), 7);  // 1, 2, 3, 4 and 6 by 1; 1 and 2 by 7.
  EXPECT_EQ(study->buffers()[0].rtol(), 0);
  EXPECT_EQ(study->workload().buffers[0].file->array.bytes, "0123456789abcdef");
}

TEST(CapturedWorkload, TurnsPlainMacrosIntoParametersInTheirOwnSpelling) {
  const Kernel kernel = KernelWith(
      R"(-DA=010 -D B=1.50f -I "a b" -DC -DD=0.5 -DS="x y" -DF(x)=x -Dif=1 -DU=1 -UU -cl-mad-enable)");
  const auto study = StudyOf(Must(Capture(kernel, {kOutput})));
  const v1::Plan plan = Must(study->PlanOf({1, study->spaces()[1].First()}));
  EXPECT_THAT(plan.source(),
              HasSubstr("#define A 010\n#define B 1.50f\n#define C 1\n#define D 0.5\n"));
  EXPECT_EQ(plan.build_options(), R"(-DS="x y" -DF(x)=x -Dif=1 -DU=1 -UU -cl-mad-enable)");
  EXPECT_EQ(study->reference()->build_options(),
            "-DA=010 -DB=1.50f -DC -DD=0.5 " + plan.build_options());
}

TEST(CapturedWorkload, KeepsTheLaunchAsItsDefaultWhateverValuesAreAdded) {
  const layer::Shape shape{.dimensions = 1, .global = {8}, .local = {4}};
  Bundle bundle =
      Must(MakeWorkload(KernelWith("-DSTEP=1"), shape,
                        {{{.arguments = {kOutput}}, [](size_t) { return std::string(16, 'x'); }}},
                        layer::SessionMode::kRecord));
  std::string& manifest = bundle.files[kManifestName];
  manifest.replace(manifest.find("STEP = [1]"), 10, "STEP = [8, 1]");
  const auto study = StudyOf(std::move(bundle));
  EXPECT_EQ(absl::StrReplaceAll(Must(study->PlanOf(study->default_candidate())).DebugString(),
                                {{"kernel.cl", "reference.cl"}}),
            study->reference()->DebugString());
  EXPECT_EQ(study->spaces()[1].size(), 2);
}

TEST(CapturedWorkload, GivesOnlyARecordingsReferenceItsOwnSources) {
  const Kernel kernel =
      Kernel::Read({.name = "k",
                    .sources = {{"kernel.cl", "#include \"a.h\"\nkernel void k() {}"},
                                {"a.h", "#include <b.h>\n"},
                                {"b.h", "// Right\n"}},
                    .most_work_items = 16,
                    .most_extents = {6, 16, 16}});
  Bundle recorded = Must(Capture(kernel, {kOutput}));
  for (const char* name : {"kernel.cl", "a.h", "b.h"}) recorded.files.at(name) = "// Wrong\n";
  EXPECT_THAT(StudyOf(std::move(recorded))->reference()->source(),
              testing::AllOf(HasSubstr("Right"), testing::Not(HasSubstr("Wrong"))));
  const auto run = StudyOf(Must(Capture(kernel, {kOutput}, layer::SessionMode::kRun)));
  EXPECT_EQ(run->reference()->source(), kernel.inlined);
}

TEST(CapturedWorkload, DefinesInTheSourceWhatIsTooLongForOptions) {
  const std::string taps(5000, '1');
  for (const layer::SessionMode mode : {layer::SessionMode::kRecord, layer::SessionMode::kRun}) {
    const Kernel kernel = KernelWith("-D TAPS=" + taps + R"( -DE= -DS="x y" -DU -UU -w)");
    const auto study = StudyOf(Must(Capture(kernel, {kOutput}, mode)));
    EXPECT_THAT(study->reference()->source(), HasSubstr("#define TAPS " + taps + "\n#define E \n"));
    EXPECT_EQ(study->reference()->build_options(), R"(-DS="x y" -DU -UU -w)");
  }
}

TEST(CapturedKernel, IsRefusedBeforeAnyCaptureIfNoManifestCouldBuildIt) {
  EXPECT_THAT(KernelWith("-DA -x clc++").status.message(), HasSubstr("options: the option -x"));
  EXPECT_THAT(KernelWith("", "#if __has_include(<a.h>)\n#endif").status.message(),
              HasSubstr("source: kernel.cl:1: __has_include"));
}

TEST(CapturedWorkload, KeepsEveryScalarsBits) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> patterns = {0, ~0UL, 1UL << 63, 1UL << 31, 1, 0xFF800000, 0x7C00};
  while (patterns.size() < 20) patterns.push_back(random());
  const std::map<std::string, int> sizes = {
      {"char", 1}, {"ushort", 2}, {"half", 2},  {"int", 4},    {"float", 4},
      {"long", 8}, {"double", 8}, {"ulong", 8}, {"float2", 8}, {"pair_t", 4}};
  const Kernel kernel = KernelWith("");
  std::vector<ArgumentRecord> arguments = {kOutput};
  for (const auto& [type, size] : sizes) {
    for (const uint64_t& bits : patterns) {
      const ArgumentRecord scalar{.type = type,
                                  .value = std::string(reinterpret_cast<const char*>(&bits), size)};
      const absl::Status status = WriteValue(scalar, kernel.code, "Unused").status();
      if (status.ok()) arguments.push_back(scalar);
      EXPECT_THAT(ErrorOf(status), testing::AnyOf("no error", HasSubstr("is nan")));
    }
  }
  const v1::Launch launch = StudyOf(Must(Capture(kernel, arguments)))->reference()->launches(0);
  for (int k = 1; k < std::ssize(arguments); ++k) {
    const v1::Scalar& scalar = launch.arguments(k).scalar();
    const Element& element = ElementOf(scalar.type());
    std::string bytes(element.size_bytes, '\0');
    auto* const out = reinterpret_cast<std::byte*>(bytes.data());
    element.is_float() ? element.Encode(std::array{scalar.real()}, out)
                       : element.Encode(std::array{scalar.integer()}, out);
    EXPECT_EQ(bytes, arguments[k].value) << arguments[k].type;
  }
}

TEST(CapturedWorkload, SaysWhyALaunchCannotBeAWorkload) {
  ArgumentRecord input = kOutput;
  input.read_only = true;
  EXPECT_THAT(ErrorOf(Capture(KernelWith(""), {input})), HasSubstr("writes to no buffer"));
  EXPECT_THAT(ErrorOf(Capture(KernelWith("", ""), {kOutput})), HasSubstr("binary-only"));
  EXPECT_THAT(ErrorOf(Capture(KernelWith("", "#include \"gone.h\""), {kOutput})),
              HasSubstr("gone.h"));
}

TEST(CapturedKernel, IsNamedByAllThatCouldChangeItsWinner) {
  const std::string name = KernelWith("-DA -I one").WorkloadName(kShape);
  EXPECT_EQ(KernelWith("-D A -Itwo").WorkloadName(kShape), name);
  EXPECT_NE(KernelWith("-DB").WorkloadName(kShape), name);
  EXPECT_NE(KernelWith("-DA", "kernel void k() {;}").WorkloadName(kShape), name);
  EXPECT_NE(KernelWith("-DA").WorkloadName({.dimensions = 2, .global = {7, 12}}), name);
  EXPECT_EQ(KernelWith("-DID=get_local_id", "kernel void k() { ID(0); }").code.group_word,
            "get_local_id");
}

TEST(Records, RefuseAFileThatWasCutShort) {
  const std::string bytes = Encode(layer::LaunchRecord{.offset = {1}, .arguments = {kOutput}});
  layer::LaunchRecord record;
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Decode(bytes.substr(0, size), record));
  }
  ASSERT_TRUE(Decode(bytes, record));
  EXPECT_EQ(Encode(record), bytes);
}

}  // namespace
}  // namespace hone::capture
