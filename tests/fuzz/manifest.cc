// The input is a manifest, and then the files that it names, each after a line "--- PATH".

#include "core/workload/manifest/manifest.h"

#include "core/expr/work_limit.h"
#include "core/workload/data/contents.h"
#include "core/workload/describe.h"
#include "core/workload/planning/miniature.h"
#include "core/workload/source/build_options.h"
#include "core/workload/source/confinement.h"
#include "core/workload/source/source.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

void UseCandidate(const Study& study, const Candidate& candidate) {
  Require(study.Find(study.StrategyOf(candidate).key, study.ParamsOf(candidate)) == candidate,
          "a stored trial leads back to its candidate");
  const absl::StatusOr<v1::Plan> plan = study.PlanOf(candidate);
  if (!plan.ok()) return;
  RequireSendable(*plan);
  // The parameters' macros come before a source that was confined without them.
  Require(ConfineSource(plan->source()).value_or("") == plan->source(), "a plan opens no file");
  RestoreLineNumbers("<kernel>:3:1: error\n<kernel>:12:", plan->source());
  NvrtcOptions(plan->build_options());
  LongestBand(*plan);
  InBands(study, candidate).IgnoreError();
  Shrink(study, candidate).IgnoreError();
}

void UseStudy(const Study& study) {
  RequireSendable(Describe(study));
  UseCandidate(study, study.default_candidate());
  Rng rng(1);
  if (const Space& last = study.spaces().back(); !last.empty()) {
    UseCandidate(study, {static_cast<int>(study.spaces().size()) - 1, last.Sample(rng)});
  }
  for (const worker::BufferSetup& setup : study.buffers()) {
    const auto generator = Generator::Create(setup, study.sizes(), study.device(), /*seed=*/0);
    std::vector<std::byte> elements(size_t{16} * ElementOf(setup.buffer().type()).size_bytes);
    if (generator.ok() && *generator)
      (*generator)->Write(0, absl::MakeSpan(elements), 1).IgnoreError();
  }
}

}  // namespace

Bundle SplitFiles(const std::string& input, const std::string& first) {
  Bundle bundle{.manifest_path = first};
  for (Record& record : SplitRecords(input)) {
    bundle.files.emplace(record.label.empty() ? first : record.label, std::move(record.text));
  }
  return bundle;
}

void UseBundle(Bundle bundle) {
  const expr::WorkLimit limit(1 << 20);  // The real one would let a few inputs take all the time.
  Files files(std::move(bundle));
  const absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
  Require(workload.ok() || absl::IsInvalidArgument(workload.status()), "a bad manifest is invalid");
  if (!workload.ok()) return;
  if (const auto counts = CountCandidates(*workload, {}, std::nullopt); counts.ok()) {
    RequireSendable(*counts);
  }
  v1::Device device = SmallDevice();
  device.set_language((*workload)->language);
  const auto study =
      Study::Create(*workload, {}, device, v1::CACHE_MODE_COLD,
                    (*workload)->bands ? v1::OBJECTIVE_END_TO_END : v1::OBJECTIVE_TIME);
  if (study.ok()) UseStudy(**study);
}

void FuzzManifest(const std::string& input) { UseBundle(SplitFiles(input, kManifestName)); }

}  // namespace hone::fuzz
