#include "client/capture/kernel.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/source/build_options.h"
#include "core/workload/source/inliner.h"
#include "core/workload/workload.h"

namespace hone::capture {
namespace {

// Leaves room for the digest within the 100 bytes of a workload's name.
constexpr size_t kLongestKernelName = 80;

absl::Status ReadSources(const std::vector<layer::GatheredFile>& sources, Kernel& kernel) {
  if (sources.empty()) {
    return Invalid(
        "Hone has not seen its source, nor has `hone record` found it in the program's memory: it "
        "is binary-only, from a cache that was filled without Hone (empty that, and run it again), "
        "or linked from parts with different options");
  }
  const layer::KernelRecord& record = kernel.record;
  kernel.options = BuildOptions::Parse(record.options);
  HONE_RETURN_IF_ERROR(
      At("a workload cannot have its build options", CheckBuildOptions(kernel.options.all)));
  for (const layer::GatheredFile& file : sources) {
    kernel.sources.files[ValidUtf8(file.name)] = ValidUtf8(file.text);
  }
  kernel.sources.files[layer::kSourceName].insert(0, ValidUtf8(kernel.options.definitions));
  Files files(kernel.sources);
  HONE_ASSIGN_OR_RETURN(kernel.inlined, At("a workload cannot have its source",
                                           InlineIncludes(files, layer::kSourceName)));
  std::string macros;
  for (const BuildOptions::Macro& macro : kernel.options.macros) {
    absl::StrAppend(&macros, "#define ", macro.name, " ", macro.text, "\n");
  }
  std::erase(macros, '"');  // A driver may strip the quotes.
  kernel.code = SourceAnalysis::Read(macros + kernel.inlined, record.name);
  kernel.digest = Digester()
                      .Add(record.name, kernel.inlined, kernel.options.all, record.device,
                           record.driver_version)
                      .Finish();
  return absl::OkStatus();
}

}  // namespace

Kernel Kernel::Read(layer::KernelRecord record) {
  for (std::string* text : {&record.name, &record.device, &record.driver_version}) {
    *text = ValidUtf8(std::string(absl::StripAsciiWhitespace(*text)));
  }
  const std::vector<layer::GatheredFile> sources = std::exchange(record.sources, {});
  Kernel kernel{std::move(record)};
  kernel.status = ReadSources(sources, kernel);
  return kernel;
}

std::vector<std::vector<uint64_t>> Kernel::LocalExtents(const layer::Shape& shape) const {
  std::vector<std::vector<uint64_t>> extents(shape.dimensions);
  for (uint32_t d = 0; d < shape.dimensions; ++d) {
    const uint64_t most =
        std::min({record.most_extents[d], record.most_work_items, layer::kLargestPacked});
    extents[d] = {1};
    for (uint64_t extent = 2; extent <= most; ++extent) {
      if (shape.global[d] % extent == 0) extents[d].push_back(extent);
    }
  }
  return extents;
}

bool Kernel::Allows(const layer::Shape& shape, const layer::Extents& local) const {
  uint64_t work_items = 1;
  for (uint32_t d = 0; d < local.size(); ++d) {
    if ((local[d] != 0) != (d < shape.dimensions)) return false;
    if (local[d] == 0) continue;
    if (local[d] > std::min(record.most_extents[d], layer::kLargestPacked)) return false;
    if (shape.global[d] % local[d] != 0) return false;
    work_items *= local[d];
  }
  return work_items <= record.most_work_items;
}

std::string Kernel::WorkloadName(const layer::Shape& shape) const {
  const std::string key = Digester().Add(digest, ExtentsText(shape.global)).Finish();
  return absl::StrCat(record.name.substr(0, kLongestKernelName), "-",
                      key.substr(0, kCaptureDigestDigits));
}

std::string ExtentsText(const layer::Extents& extents) {
  return absl::StrJoin(extents.begin(), std::ranges::find(extents, 0), "x");
}

}  // namespace hone::capture
