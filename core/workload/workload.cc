#include "core/workload/workload.h"

#include "absl/strings/ascii.h"

namespace hone {

void DropData(Workload& workload) {
  for (BufferSpec& spec : workload.buffers) {
    if (spec.file) spec.file->array = {spec.file->array.shape};
    if (spec.expected) spec.expected->array = {spec.expected->array.shape};
  }
}

absl::StatusOr<SharedBuffers> BuffersWithData(const Workload& workload) {
  if (workload.reload_buffers) return workload.reload_buffers();
  return SharedBuffers(SharedBuffers(), &workload.buffers);
}

bool HasData(const Workload& workload) {
  return std::ranges::any_of(workload.buffers,
                             [](const BufferSpec& spec) { return spec.file || spec.expected; });
}

bool IsCapturedByRun(const Workload& workload) {
  const std::string suffix = workload.name.substr(workload.name.rfind('-') + 1);
  return workload.captured && suffix.size() == kCaptureDigestDigits &&
         std::ranges::all_of(suffix, absl::ascii_isxdigit);
}

}  // namespace hone
