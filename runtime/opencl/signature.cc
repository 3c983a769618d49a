#include "runtime/opencl/signature.h"

#include <algorithm>
#include <array>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/workload/data/element.h"
#include "core/workload/data/record.h"

namespace hone::runtime::opencl {
namespace {

template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw CandidateFault(v1::TRIAL_STATUS_LAUNCH_FAILED, absl::StrCat(pieces...));
}

// A pointer to bytes, to unsigned integers or to a type of the kernel's own is how kernels get at
// raw bits.
bool PointerTakes(std::string type, const Element& element) {
  type.erase(type.find_last_not_of("0123456789*") + 1);
  const absl::StatusOr<Element> pointee = FindElement(type);
  if (!pointee.ok() || pointee->kind == 'u' || pointee->size_bytes == 1) return true;
  return pointee->size_bytes == element.size_bytes && pointee->is_float() == element.is_float();
}

// Whether a parameter of the built-in type `declared` gets the value that is meant.
bool ScalarTakes(const Element& declared, const v1::Scalar& scalar) {
  const Element& given = ElementOf(scalar.type());
  if (declared.type == given.type) return true;
  if (declared.is_float() || given.is_float() || declared.size_bytes != given.size_bytes)
    return false;
  // An expression cannot reach the upper half of ulong, so a negative long gives those bits.
  return declared.Holds(scalar.integer()) || declared.type == v1::ELEMENT_TYPE_ULONG;
}

// A recording passes a float as an integer with its bits, if it cannot tell what the typedef is. A
// number that someone means as a number is small, and so has the bits of a subnormal float.
bool HoldsFloatBits(const v1::Scalar& scalar) {
  const Element& given = ElementOf(scalar.type());
  const int mantissa_bits = given.size_bytes == 8 ? 52 : (given.size_bytes == 4 ? 23 : 10);
  const int64_t least = int64_t{1} << mantissa_bits;
  if (scalar.integer() < 0) return given.size_bytes == 8 && scalar.integer() < -least;
  return given.kind == 'u' && (scalar.integer() == 0 || scalar.integer() >= least);
}

// The way out, if `scalar` does not suit a parameter of this type; else empty.
std::string AdviceFor(const ValueType& declared, const v1::Scalar& scalar) {
  const Element& given = ElementOf(scalar.type());
  const bool same_size = declared.size_bytes == given.size_bytes;
  const std::string bits = absl::StrCat(8 * declared.size_bytes, " bits");
  if (declared.kind == ValueType::Kind::kFloat) {
    return same_size && (given.is_float() || HoldsFloatBits(scalar))
               ? ""
               : "that type is a float of " + bits + ", so pass one";
  }
  if (declared.kind == ValueType::Kind::kInteger) {
    // Without cl_khr_fp16, a kernel can take a half only as its bits.
    return same_size && (!given.is_float() || given.type == v1::ELEMENT_TYPE_HALF)
               ? ""
               : "that type is an integer of " + bits + ", so pass one";
  }
  const bool is_upper_half = given.size_bytes == 8 && !given.is_float() && scalar.integer() < 0;
  if (same_size && (given.kind == 'u' || is_upper_half)) return "";
  return absl::StrCat(
      "that type is a struct or a vector of ", declared.size_bytes,
      " bytes, so pass its members, as in float2(0, 1), with a struct's type from [structs]");
}

// A kernel's parameter, as the driver reports it.
struct Declared {
  cl_kernel_arg_address_qualifier space = 0;
  std::string type;
  cl_kernel_arg_access_qualifier access = 0;

  bool is_image() const {
    return type.starts_with("image") && type.ends_with("_t") && type.size() > 6 &&
           absl::ascii_isdigit(type[5]) && type[6] == 'd';
  }
};

// Gives nothing if the driver does not report it.
std::optional<Declared> FindDeclared(const cl::Kernel& kernel, cl_uint k) {
  Declared declared;
  if (clGetKernelArgInfo(kernel(), k, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof declared.space,
                         &declared.space, nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  declared.type = absl::StrReplaceAll(CleanInfo(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(k)),
                                      {{"unsigned ", "u"},
                                       {" *", "*"},
                                       {"__read_only ", ""},
                                       {"__write_only ", ""},
                                       {"__read_write ", ""}});
  declared.access = kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(k);
  return declared;
}

std::string ScalarAdvice(const Declared& declared, const v1::Scalar& scalar, NamedTypes& types) {
  if (const absl::StatusOr<Element> element = FindElement(declared.type); element.ok()) {
    return ScalarTakes(*element, scalar) ? "" : absl::StrCat("write ", element->name, "(...)");
  }
  const std::optional<ValueType> type = types.Find(declared.type);
  return type ? AdviceFor(*type, scalar) : "";
}

// For a struct, a vector, or a scalar that may have any value of its type.
std::string ValueAdvice(const Declared& declared, const std::string& given, int64_t size_bytes,
                        NamedTypes& types) {
  if (declared.type == given) return "";
  const bool is_built_in =
      FindElement(declared.type).ok() || FindType("cl_" + declared.type, {}).ok();
  if (is_built_in) return "give it the type " + declared.type;
  const std::optional<ValueType> type = types.Find(declared.type);
  if (!type) return "";
  if (type->size_bytes != size_bytes) {
    return absl::StrCat("that type has ", type->size_bytes, " bytes, but ", given, " has ",
                        size_bytes);
  }
  ValueType::Kind kind = ValueType::Kind::kAggregate;
  if (const absl::StatusOr<Element> element = FindElement(given); element.ok()) {
    kind = element->is_float() ? ValueType::Kind::kFloat : ValueType::Kind::kInteger;
  }
  return type->kind == kind ? "" : "that is another kind of type";
}

// A struct of nothing but `bits` stands for any type. The driver checks a value's size.
bool IsOnlyBits(const v1::Record& record) {
  return record.fields_size() == 1 && record.fields(0).name() == "bits";
}

std::string ImageAdvice(const Declared& declared, const v1::Buffer& buffer) {
  const int dimensions = buffer.shape_size() - (buffer.has_record() ? 1 : 0);
  const std::string type =
      absl::StrCat("image", dimensions, buffer.image().on_buffer() ? "d_buffer_t" : "d_t");
  if (declared.type != type) return "that is an " + type;
  if (buffer.role() == v1::BUFFER_ROLE_IN && declared.access != CL_KERNEL_ARG_ACCESS_READ_ONLY) {
    return "that is an input, so take it as read_only";
  }
  const bool is_only_written = buffer.role() == v1::BUFFER_ROLE_OUT || buffer.partial();
  return is_only_written && declared.access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY
             ? "take it as write_only, or give it the role inout"
             : "";
}

std::string BufferAdvice(const Declared& declared, const v1::Buffer& buffer, NamedTypes& types) {
  if (declared.is_image() != buffer.has_image()) {
    return buffer.has_image() ? "remove `image` from that" : "give that `image = true`";
  }
  if (buffer.has_image()) return ImageAdvice(declared, buffer);
  if (!HoldsStructs(buffer)) {
    return PointerTakes(declared.type, ElementOf(buffer.type()))
               ? ""
               : "give both one type, or have the kernel take a pointer to bytes";
  }
  if (IsOnlyBits(buffer.record())) return "";
  const std::string pointee = declared.type.substr(0, declared.type.find('*'));
  if (pointee == "void" || FindElement(pointee).ok() || FindType("cl_" + pointee, {}).ok())
    return "";
  const std::optional<ValueType> type = types.Find(pointee);
  if (!type || type->kind != ValueType::Kind::kAggregate || type->size_bytes == ItemBytes(buffer))
    return "";
  return absl::StrCat("that type has ", type->size_bytes, " bytes, but [structs.",
                      buffer.record().name(), "] has ", ItemBytes(buffer));
}

// The way out, if an argument that is passed by value does not suit the parameter; else empty.
std::string ByValueAdvice(const BoundPlan& plan, const BoundArgument& argument,
                          const Declared& declared, NamedTypes& types) {
  if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
    return ScalarAdvice(declared, scalar->value, types);
  }
  if (const auto* packed = std::get_if<v1::Packed>(&argument)) {
    return ValueAdvice(declared, packed->type(), std::ssize(packed->data()), types);
  }
  if (const auto* callers = std::get_if<CallersArgument>(&argument)) {
    const v1::Record record = RecordOf(plan.scalars[callers->position]);
    if (IsOnlyBits(record)) return "";
    return ValueAdvice(declared, record.name(), record.size_bytes(), types);
  }
  const auto* offset = std::get_if<OffsetArgument>(&argument);
  if (offset == nullptr) return "pass a scalar, as type(expression)";
  v1::Scalar small;
  small.set_type(offset->value.type());
  small.set_integer(1);
  return ScalarAdvice(declared, small, types);
}

// The way out, if the argument does not suit the parameter; else empty.
std::string Advice(const BoundPlan& plan, const BoundArgument& argument, const Declared& declared,
                   NamedTypes& types) {
  const bool is_sampler = std::holds_alternative<v1::Sampler>(argument);
  if (declared.type == "sampler_t") return is_sampler ? "" : "pass sampler(...)";
  const auto* buffer = std::get_if<BufferArgument>(&argument);
  if (declared.is_image() && buffer == nullptr) return "pass a buffer that has `image = true`";
  if (!declared.is_image() && declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    return ByValueAdvice(plan, argument, declared, types);
  }
  const bool is_local = std::holds_alternative<LocalArgument>(argument);
  const bool is_null = std::holds_alternative<NullArgument>(argument);
  if (buffer == nullptr && !is_local && !is_null) return "pass a buffer, or local(bytes)";
  if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL) return is_local ? "" : "pass local(bytes)";
  if (buffer == nullptr) return is_null ? "" : "pass a buffer";
  return BufferAdvice(declared, plan.buffers[buffer->position], types);
}

std::string ArgumentText(const BoundPlan& plan, const BoundArgument& argument) {
  if (std::holds_alternative<LocalArgument>(argument)) return "local memory";
  if (std::holds_alternative<NullArgument>(argument)) return "null";
  if (std::holds_alternative<v1::Sampler>(argument)) return "a sampler";
  if (const auto* packed = std::get_if<v1::Packed>(&argument)) return "a " + packed->type();
  if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
    return absl::StrCat("a scalar ", ElementOf(scalar->value.type()).name);
  }
  if (const auto* offset = std::get_if<OffsetArgument>(&argument)) {
    return absl::StrCat("the ", ElementOf(offset->value.type()).name, " offset of ",
                        offset->value.buffer());
  }
  if (const auto* callers = std::get_if<CallersArgument>(&argument)) {
    const v1::Buffer& scalar = plan.scalars[callers->position];
    return absl::StrCat("the ", RecordOf(scalar).name(), " scalar ", scalar.name());
  }
  const v1::Buffer& buffer = plan.buffers[std::get<BufferArgument>(argument).position];
  return absl::StrCat("the ", RecordOf(buffer).name(), buffer.has_image() ? " image " : " buffer ",
                      buffer.name());
}

const char* SpaceName(cl_kernel_arg_address_qualifier space) {
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) return "__global ";
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return "__local ";
  return space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "__constant " : "";
}

void CheckArgument(const BoundPlan& plan, const BoundLaunch& launch, const cl::Kernel& kernel,
                   cl_uint k, NamedTypes& types) {
  const std::optional<Declared> declared = FindDeclared(kernel, k);
  if (!declared) return;
  const std::string advice = Advice(plan, launch.arguments[k], *declared, types);
  if (advice.empty()) return;
  // The semicolon tells this refusal from one of version 0.1.0, which is tried again.
  Refuse("argument ", k + 1, " of kernel ", launch.kernel, " is \"", SpaceName(declared->space),
         declared->type, " ", kernel.getArgInfo<CL_KERNEL_ARG_NAME>(k),
         "\" but the manifest passes ", ArgumentText(plan, launch.arguments[k]), "; ", advice);
}

// AMD's driver reports the size that it prefers, and has another query for the size that it can
// run.
int64_t LargestWorkGroup(const Context& context) {
  constexpr cl_device_info kMaxWorkGroupSizeAmd = 0x4031;
  size_t amd = 0;
  if (std::ranges::count(context.info.extensions(), "cl_amd_device_attribute_query") > 0) {
    clGetDeviceInfo(context.device(), kMaxWorkGroupSizeAmd, sizeof amd, &amd, nullptr);
  }
  return std::max(context.info.max_work_group_size(), static_cast<int64_t>(amd));
}

void CheckRequiredWorkGroup(const Context& context, const BoundLaunch& launch,
                            const cl::Kernel& kernel) {
  const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(context.device);
  std::array<size_t, 3> given = {1, 1, 1};
  std::ranges::copy(launch.local_size, given.begin());
  if (required[0] == 0 || launch.local_size.empty() || std::ranges::equal(required, given)) return;
  Refuse("kernel ", launch.kernel, " requires a work-group of ", absl::StrJoin(required, "x"),
         " by its reqd_work_group_size, but the launch has ", absl::StrJoin(given, "x"));
}

}  // namespace

void CheckWorkGroupLimits(const Context& context, const BoundPlan& plan) {
  const std::vector<size_t> most = context.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  const int64_t most_items = LargestWorkGroup(context);
  const auto check = [&](const BoundLaunch& launch) {
    int64_t work_items = 1;
    for (size_t d = 0; d < launch.local_size.size(); ++d) {
      work_items *= static_cast<int64_t>(launch.local_size[d]);
      if (launch.local_size[d] <= most.at(d) && work_items <= most_items) {
        continue;
      }
      Refuse("kernel ", launch.kernel, " has a work-group of ",
             absl::StrJoin(launch.local_size, "x"), " but the device allows ", most_items,
             " work-items, within ", absl::StrJoin(most, "x"));
    }
  };
  std::ranges::for_each(plan.prepare, check);
  std::ranges::for_each(plan.launches, check);
}

bool PointsToThreeLanes(const BoundPlan& plan, const BoundLaunch& launch, const cl::Kernel& kernel,
                        size_t buffer) {
  for (cl_uint k = 0; k < launch.arguments.size(); ++k) {
    const auto* passed = std::get_if<BufferArgument>(&launch.arguments[k]);
    if (passed == nullptr || passed->position != buffer) continue;
    const std::optional<Declared> declared = FindDeclared(kernel, k);
    if (!declared ||
        declared->type != absl::StrCat(ElementOf(plan.buffers[buffer].type()).name, "3*"))
      return false;
  }
  return true;
}

int64_t CheckArguments(const Context& context, const BoundPlan& plan, const BoundLaunch& launch,
                       const cl::Kernel& kernel, NamedTypes& types, int64_t most_local_bytes) {
  const cl_uint declared = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  if (declared != launch.arguments.size()) {
    Refuse("kernel ", launch.kernel, " takes ", declared, " arguments but the manifest passes ",
           launch.arguments.size());
  }
  CheckRequiredWorkGroup(context, launch, kernel);
  __uint128_t local_bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(context.device);
  for (cl_uint k = 0; k < declared; ++k) {
    CheckArgument(plan, launch, kernel, k, types);
    const auto* local = std::get_if<LocalArgument>(&launch.arguments[k]);
    if (local != nullptr) local_bytes += local->size_bytes;
  }
  // NVIDIA adds a few bytes of its own to the kernel's figure; near the limit, the launch decides.
  constexpr uint64_t kSlackBytes = 64;
  if (local_bytes > most_local_bytes + kSlackBytes) {
    Refuse("kernel ", launch.kernel, " needs ", static_cast<uint64_t>(local_bytes),
           " bytes of local memory but the device has ", most_local_bytes);
  }
  return static_cast<int64_t>(local_bytes);
}

}  // namespace hone::runtime::opencl
