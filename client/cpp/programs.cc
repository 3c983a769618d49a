#include "client/cpp/programs.h"

#include "client/cpp/errors.h"
#include "core/workload/source.h"

namespace hone::library {

std::shared_ptr<Programs::Slot> Programs::SlotFor(const v1::Plan& plan) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(slots_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Slot>& known = slots_[{plan.source(), plan.build_options()}];
  std::shared_ptr<Slot> slot = known.lock();
  if (slot == nullptr) known = slot = std::make_shared<Slot>();
  return slot;
}

std::shared_ptr<const cl::Program> Programs::Build(const v1::Plan& plan) {
  const std::shared_ptr<Slot> slot = SlotFor(plan);
  const std::scoped_lock lock(slot->building);
  if (slot->program() == nullptr) {
    const cl::Program program(context_, plan.source());
    try {
      // With the worker's very options, a driver's disk cache that both use has it already.
      program.build({device_}, (plan.build_options() + " -cl-kernel-arg-info").c_str());
    } catch (const cl::BuildError& error) {
      std::string log;
      for (const auto& [device, text] : error.getBuildLog()) log += text;
      throw Error(Error::Code::kOpenCl,
                  absl::StrCat(ErrorText(error), "\n", RestoreLineNumbers(log, plan.source())));
    }
    slot->program = program;
  }
  return {slot, &slot->program};
}

}  // namespace hone::library
