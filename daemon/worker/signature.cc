#include "daemon/worker/signature.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "daemon/workload/element.h"

namespace hone {
namespace {

template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw Fault{v1::TRIAL_STATUS_LAUNCH_FAILED, absl::StrCat(pieces...)};
}

const Element& ElementOfBuffer(const v1::Plan& plan, const std::string& name) {
  const auto scratch = std::ranges::find(plan.scratch(), name, &v1::Buffer::name);
  if (scratch != plan.scratch().end()) return ElementOf(scratch->type());
  return ElementOf(std::ranges::find(plan.buffers(), name, &v1::Buffer::name)->type());
}

// A typedef can be anything, and a pointer to unsigned integers is how kernels get at raw bits.
bool PointerTakes(std::string type, const Element& element) {
  type.erase(type.find_last_not_of("0123456789*") + 1);
  const absl::StatusOr<Element> pointee = FindElement(type);
  if (!pointee.ok() || pointee->kind == 'u') return true;
  return pointee->size_bytes == element.size_bytes && pointee->is_float() == element.is_float();
}

// What the manifest passes, if that does not suit the declaration; else empty.
std::string Mismatch(const v1::Plan& plan, const v1::Argument& argument,
                     cl_kernel_arg_address_qualifier space, const std::string& type) {
  if (argument.has_local_bytes()) return space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "" : "local memory";
  if (argument.has_scalar()) {
    const Element& element = ElementOf(argument.scalar().type());
    // An expression cannot reach the upper half of ulong, so a negative long gives those bits.
    const bool wraps =
        type == "ulong" && element.type == v1::ELEMENT_TYPE_LONG && argument.scalar().integer() < 0;
    const bool suits = space == CL_KERNEL_ARG_ADDRESS_PRIVATE &&
                       (type == element.name || wraps || !FindElement(type).ok());
    return suits ? "" : absl::StrCat("a scalar ", element.name);
  }
  const Element& element = ElementOfBuffer(plan, argument.buffer());
  const bool suits =
      (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) &&
      PointerTakes(type, element);
  return suits ? "" : absl::StrCat("the ", element.name, " buffer ", argument.buffer());
}

const char* SpaceName(cl_kernel_arg_address_qualifier space) {
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) return "__global ";
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return "__local ";
  return space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "__constant " : "";
}

void CheckArgument(const v1::Plan& plan, const v1::Launch& launch, const cl::Kernel& kernel,
                   int k) {
  cl_kernel_arg_address_qualifier space = 0;
  if (clGetKernelArgInfo(kernel(), k, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                         nullptr) != CL_SUCCESS) {
    return;
  }
  const std::string type = absl::StrReplaceAll(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(k),
                                               {{"unsigned ", "u"}, {" ", ""}});
  const std::string passed = Mismatch(plan, launch.arguments(k), space, type);
  if (passed.empty()) return;
  Refuse("argument ", k + 1, " of kernel ", launch.kernel(), " is \"", SpaceName(space), type, " ",
         kernel.getArgInfo<CL_KERNEL_ARG_NAME>(k), "\" but the manifest passes ", passed);
}

}  // namespace

void CheckDeviceLimits(const Context& context, const v1::Plan& plan) {
  const std::vector<size_t> most = context.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  for (const v1::Launch& launch : plan.launches()) {
    int64_t work_items = 1;
    for (int d = 0; d < launch.local_size_size(); ++d) {
      work_items *= launch.local_size(d);
      if (std::cmp_less_equal(launch.local_size(d), most.at(d)) &&
          work_items <= context.info.max_work_group_size()) {
        continue;
      }
      Refuse("kernel ", launch.kernel(), " has a work-group of ",
             absl::StrJoin(launch.local_size(), "x"), " but the device allows ",
             context.info.max_work_group_size(), " work-items, within ", absl::StrJoin(most, "x"));
    }
  }
  for (const v1::Buffer& scratch : plan.scratch()) {
    if (scratch.size_bytes() <= context.info.max_allocation_bytes()) continue;
    Refuse("scratch buffer ", scratch.name(), " needs ", scratch.size_bytes(),
           " bytes but the device allocates at most ", context.info.max_allocation_bytes());
  }
}

void CheckArguments(const Context& context, const v1::Plan& plan, const v1::Launch& launch,
                    const cl::Kernel& kernel) {
  const cl_uint declared = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  if (std::cmp_not_equal(declared, launch.arguments_size())) {
    Refuse("kernel ", launch.kernel(), " takes ", declared, " arguments but the manifest passes ",
           launch.arguments_size());
  }
  __uint128_t local_bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(context.device);
  for (int k = 0; k < launch.arguments_size(); ++k) {
    CheckArgument(plan, launch, kernel, k);
    local_bytes += launch.arguments(k).local_bytes();
  }
  // NVIDIA adds a few bytes of its own to the kernel's figure; near the limit, the launch decides.
  constexpr uint64_t kSlackBytes = 64;
  if (local_bytes > context.info.local_memory_bytes() + kSlackBytes) {
    Refuse("kernel ", launch.kernel(), " needs ", static_cast<uint64_t>(local_bytes),
           " bytes of local memory but the device has ", context.info.local_memory_bytes());
  }
}

}  // namespace hone
