// A small workload that tests edit to their needs.

#ifndef HONE_TESTS_SUPPORT_STUDIES_H_
#define HONE_TESTS_SUPPORT_STUDIES_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/study.h"
#include "tests/support/results.h"

namespace hone {

inline constexpr const char* kManifest = R"toml(name = "scale"
[sizes]
n = 1000
[cost]
flops = "n"
bytes = "8 * n"
[buffers.x]
type = "float"
shape = ["n"]
role = "in"
fill = "uniform(-1, 1)"
[buffers.y]
type = "float"
shape = ["n"]
role = "out"
[reference]
source = "reference.cl"
[[reference.launches]]
kernel = "plain"
global = ["n"]
args = ["x", "y"]
[[strategies]]
name = "fast"
source = "fast.cl"
constraints = []
[strategies.params]
WG = [64, 32]
[[strategies.launches]]
kernel = "fast"
global = ["n"]
local = [64]
args = ["x", "y", "int(n)"]
)toml";

using Edits = std::vector<std::pair<absl::string_view, absl::string_view>>;

// Returns the workload's files, with each edit's first text replaced by its second.
inline Bundle Edited(const Edits& edits = {}) {
  Bundle bundle{.files = {{"workload.toml", kManifest},
                          {"reference.cl", "// plain\n"},
                          {"fast.cl", "#include \"lib/scale.h\"\n// fast\n"},
                          {"lib/scale.h", "#define SCALE 2\n"}}};
  int replaced = 0;
  for (auto& [path, content] : bundle.files) replaced += absl::StrReplaceAll(edits, &content);
  if (replaced < std::ssize(edits)) throw std::runtime_error("an edit matches nothing");
  return bundle;
}

inline v1::Device TestDevice() {
  v1::Device device;
  device.set_name("Test GPU");
  device.set_type(v1::DEVICE_TYPE_GPU);
  device.set_vendor("nvidia");
  device.set_driver_version("1");
  device.set_max_work_group_size(256);
  device.set_global_memory_bytes(int64_t{16} << 30);
  device.set_max_allocation_bytes(int64_t{4} << 30);
  return device;
}

inline absl::StatusOr<std::shared_ptr<const Study>> MakeStudy(
    Bundle bundle, const Sizes& sizes = {}, std::optional<v1::Device> device = TestDevice()) {
  Files files(std::move(bundle));
  const absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
  if (!workload.ok()) return workload.status();
  return Study::Create(*workload, sizes, std::move(device));
}

}  // namespace hone

#endif  // HONE_TESTS_SUPPORT_STUDIES_H_
