#include "daemon/worker/self_test.h"

#include <array>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/workload/diagnoses.h"
#include "daemon/worker/loaded_plan.h"

namespace hone {

worker::Diagnoses TryDevice(DeviceContext& context, const std::string& trivial_source) {
  std::array<int32_t, 2> values = {1, 2};
  v1::Plan plan;
  plan.set_source(trivial_source);
  v1::Buffer& buffer = *plan.add_buffers();
  buffer.set_name("x");
  buffer.set_type(v1::ELEMENT_TYPE_INT);
  v1::Launch& launch = *plan.add_launches();
  launch.set_kernel("twice");
  launch.add_global_size(values.size());
  launch.add_arguments()->set_buffer(buffer.name());

  BuiltPlan built;
  try {
    built = BuildPlan(context.device(), context.modules(), plan);
  } catch (const runtime::CandidateFault& fault) {
    throw runtime::CandidateFault(fault.status,
                                  absl::StrCat("a trivial kernel does not build: ", fault.what()));
  }
  const runtime::Memory memory = context.device().Allocate(sizeof values);
  context.Write(memory, 0, std::as_bytes(std::span(values)));
  LoadedPlan(context, built).Run({&memory, 1}, {});
  context.Read(memory, 0, std::as_writable_bytes(std::span(values)));
  if (values != std::array{2, 4}) {
    throw runtime::CandidateFault(v1::TRIAL_STATUS_WRONG_RESULT,
                                  "a trivial kernel gives a wrong result");
  }
  worker::Diagnoses found;
  if (!context.stopwatch().uses_device_clock()) {
    AddDiagnosis(found, v1::HEALTH_WARNING, context.info().name(),
                 "its profiling clock is wrong, so times are the host's and include the driver's "
                 "latency; a newer driver may mend it");
  }
  return found;
}

}  // namespace hone
