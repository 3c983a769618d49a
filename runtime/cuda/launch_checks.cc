#include "runtime/cuda/launch_checks.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/workload/data/element.h"
#include "core/workload/data/record.h"
#include "runtime/cuda/tensor_map.h"

namespace hone::runtime::cuda {
namespace {

// These are the same on every GPU that CUDA 12 supports.
constexpr std::array<size_t, 3> kLargestBlock = {1024, 1024, 64};
constexpr std::array<size_t, 3> kLargestGrid = {(size_t{1} << 31) - 1, 65535, 65535};
constexpr size_t kUsualBlockThreads = 256;
constexpr size_t kLargestCluster = 16;
constexpr int kFirstWithClusters = 90;

template <typename Body>
void ForEachLaunch(const BoundPlan& plan, const Body& body) {
  std::ranges::for_each(plan.prepare, body);
  std::ranges::for_each(plan.launches, body);
}

// As in OpenCL, no thread may lie outside the launch, so each extent divides the launch's.
std::vector<size_t> ChooseBlock(const std::vector<size_t>& global, size_t most_threads) {
  std::vector<size_t> block;
  size_t room = std::min(most_threads, kUsualBlockThreads);
  // A tall launch needs a tall block to keep its grid within the limit.
  const size_t least_height = global.size() > 1 ? (global[1] - 1) / kLargestGrid[1] + 1 : 1;
  for (size_t d = 0; d < global.size(); ++d) {
    size_t extent =
        std::clamp<size_t>(d == 0 ? room / std::bit_ceil(least_height) : room, 1, kLargestBlock[d]);
    while (global[d] % extent != 0) --extent;
    block.push_back(extent);
    room /= extent;
  }
  return block;
}

void CheckCluster(const v1::Device& device, const BoundLaunch& launch) {
  if (launch.cluster_size.empty()) return;
  const size_t most = device.compute_capability() >= kFirstWithClusters ? kLargestCluster : 1;
  size_t blocks = 1;
  for (const size_t extent : launch.cluster_size) blocks *= std::min(extent, most + 1);
  if (blocks <= most) return;
  RefuseLaunch("kernel ", launch.kernel, " has a cluster of ",
               absl::StrJoin(launch.cluster_size, "x"), " but the device ",
               most == 1 ? "has no clusters" : absl::StrCat("allows ", most, " blocks in one"));
}

// The element type of a C++ number or of one of CUDA's vectors, if it is one.
std::optional<v1::ElementType> ElementNamed(absl::string_view type) {
  static const auto& types = *new std::map<absl::string_view, v1::ElementType>{
      {"bool", v1::ELEMENT_TYPE_UCHAR},
      {"char", v1::ELEMENT_TYPE_CHAR},
      {"signed char", v1::ELEMENT_TYPE_CHAR},
      {"unsigned char", v1::ELEMENT_TYPE_UCHAR},
      {"short", v1::ELEMENT_TYPE_SHORT},
      {"unsigned short", v1::ELEMENT_TYPE_USHORT},
      {"int", v1::ELEMENT_TYPE_INT},
      {"unsigned int", v1::ELEMENT_TYPE_UINT},
      {"long", v1::ELEMENT_TYPE_LONG},
      {"unsigned long", v1::ELEMENT_TYPE_ULONG},
      {"long long", v1::ELEMENT_TYPE_LONG},
      {"unsigned long long", v1::ELEMENT_TYPE_ULONG},
      {"float", v1::ELEMENT_TYPE_FLOAT},
      {"double", v1::ELEMENT_TYPE_DOUBLE},
      {"__half", v1::ELEMENT_TYPE_HALF},
      {"__nv_bfloat16", v1::ELEMENT_TYPE_BFLOAT16},
      {"__nv_fp8_e4m3", v1::ELEMENT_TYPE_FLOAT8_E4M3},
      {"__nv_fp8_e5m2", v1::ELEMENT_TYPE_FLOAT8_E5M2}};
  const auto found = types.find(type);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

bool IsPointer(const v1::KernelParameter& parameter) {
  return absl::EndsWith(parameter.type(), "*") || absl::StrContains(parameter.type(), "(*)");
}

// The way out, if the buffer does not suit a pointer; else empty. Vectors and structs may stand for
// any elements, as kernels often load four at a time.
std::string PointerAdvice(const v1::KernelParameter& parameter, const v1::Buffer& buffer) {
  const std::string pointee = absl::StrReplaceAll(absl::StripSuffix(parameter.type(), "*"),
                                                  {{" const", ""}, {" volatile", ""}});
  const std::optional<v1::ElementType> named = ElementNamed(pointee);
  if (HoldsStructs(buffer)) {
    if (named || parameter.pointee_bytes() == 0 || parameter.pointee_bytes() == ItemBytes(buffer))
      return "";
    return absl::StrCat("that type has ", parameter.pointee_bytes(), " bytes, but [structs.",
                        buffer.record().name(), "] has ", ItemBytes(buffer));
  }
  if (!named || *named == buffer.type()) return "";
  const Element& declared = ElementOf(*named);
  const Element& given = ElementOf(buffer.type());
  // A kernel may take bytes, a number's bits, or narrow numbers packed in words.
  const bool takes_bits =
      !declared.is_float() && (declared.size_bytes == 1 ||
                               (declared.kind == 'u' && declared.size_bytes >= given.size_bytes) ||
                               (!given.is_float() && declared.size_bytes == given.size_bytes));
  return takes_bits ? "" : "give both one type, or have the kernel take a pointer to bytes";
}

// The same for a value. `type` is absent for a struct or a vector.
std::string ValueAdvice(const v1::KernelParameter& parameter, std::optional<v1::ElementType> type,
                        int64_t size_bytes) {
  if (IsPointer(parameter)) return "pass a buffer, or null";
  const std::optional<v1::ElementType> named = ElementNamed(parameter.type());
  const bool are_integers =
      named && type && !ElementOf(*named).is_float() && !ElementOf(*type).is_float();
  if (parameter.size_bytes() == size_bytes && (!named || named == type || are_integers)) return "";
  return named ? absl::StrCat("write ", ElementOf(*named).name, "(...)")
               : absl::StrCat("that type has ", parameter.size_bytes(), " bytes, not ", size_bytes);
}

struct Verdict {
  std::string passed;
  std::string advice;  // Empty if the argument suits the parameter.
};

Verdict Judge(const BoundPlan& plan, const BoundArgument& argument,
              const v1::KernelParameter& parameter) {
  const char* const by_value = "pass a value, as type(expression)";
  const auto number = [&](const char* kind, v1::ElementType type) {
    return Verdict{absl::StrCat(kind, ElementOf(type).name),
                   ValueAdvice(parameter, type, ElementOf(type).size_bytes)};
  };
  if (const auto* passed = std::get_if<BufferArgument>(&argument)) {
    const v1::Buffer& buffer = plan.buffers[passed->position];
    return {absl::StrCat("the ", RecordOf(buffer).name(), " buffer ", buffer.name()),
            IsPointer(parameter)                                ? PointerAdvice(parameter, buffer)
            : absl::StartsWith(parameter.type(), "CUtensorMap") ? "pass tensor_map(...)"
                                                                : by_value};
  }
  if (const auto* scalar = std::get_if<ScalarArgument>(&argument))
    return number("a scalar ", scalar->value.type());
  if (const auto* offset = std::get_if<OffsetArgument>(&argument))
    return number("an offset ", offset->value.type());
  if (const auto* packed = std::get_if<v1::Packed>(&argument))
    return {"a " + packed->type(),
            ValueAdvice(parameter, std::nullopt, std::ssize(packed->data()))};
  if (const auto* callers = std::get_if<CallersArgument>(&argument)) {
    const v1::Buffer& scalar = plan.scalars[callers->position];
    return {
        absl::StrCat("the ", RecordOf(scalar).name(), " scalar ", scalar.name()),
        ValueAdvice(parameter, scalar.has_record() ? std::nullopt : std::optional(scalar.type()),
                    scalar.size_bytes())};
  }
  if (std::holds_alternative<TensorMapArgument>(argument)) {
    return {"a tensor map", parameter.size_bytes() == sizeof(EncodedTensorMap)
                                ? ""
                                : "declare it as const __grid_constant__ CUtensorMap"};
  }
  if (std::holds_alternative<NullArgument>(argument))
    return {"null", IsPointer(parameter) ? "" : by_value};
  return {"a sampler", "CUDA has none"};
}

void CheckSymbol(const v1::EntryPoint& variable, const v1::Buffer& buffer) {
  if (buffer.size_bytes() > variable.size_bytes()) {
    RefuseLaunch("the variable ", variable.name(), " has ", variable.size_bytes(),
                 " bytes, but buffer ", buffer.name(), " has ", buffer.size_bytes());
  }
  for (const v1::KernelParameter& elements : variable.parameters()) {
    if (PointerAdvice(elements, buffer).empty()) continue;
    RefuseLaunch("the variable ", variable.name(), " holds ",
                 absl::StripSuffix(elements.type(), "*"), ", but buffer ", buffer.name(), " holds ",
                 RecordOf(buffer).name(), "; give both one type");
  }
}

void CheckSignature(const v1::Binary& binary, const BoundPlan& plan, const BoundLaunch& launch) {
  const auto& parameters = FindEntryPoint(binary, launch.kernel).parameters();
  if (const auto count = std::ranges::count_if(launch.arguments, IsParameter);
      count != parameters.size()) {
    RefuseLaunch(
        "kernel ", launch.kernel, " takes ", parameters.size(),
        " arguments but the manifest passes ", count,
        count < std::ssize(launch.arguments) ? ", besides local(...) and symbol(...)" : "");
  }
  for (int k = 0; const BoundArgument& argument : launch.arguments) {
    if (const auto* symbol = std::get_if<SymbolArgument>(&argument)) {
      CheckSymbol(FindEntryPoint(binary, symbol->name), plan.buffers[symbol->position]);
    }
    if (!IsParameter(argument)) continue;
    const v1::KernelParameter& parameter = parameters[k++];
    if (const Verdict verdict = Judge(plan, argument, parameter); !verdict.advice.empty()) {
      RefuseLaunch("argument ", k, " of kernel ", launch.kernel, " is \"", parameter.type(),
                   "\" but the manifest passes ", verdict.passed, "; ", verdict.advice);
    }
  }
}

}  // namespace

LaunchConfig ConfigOf(const v1::Device& device, const BoundLaunch& launch, size_t most_threads) {
  const std::vector<size_t> block =
      launch.local_size.empty() ? ChooseBlock(launch.global_size, most_threads) : launch.local_size;
  LaunchConfig config;
  int64_t threads = 1;
  for (size_t d = 0; d < block.size(); ++d) {
    if (block[d] == 0 || block[d] > kLargestBlock[d] ||
        (threads *= static_cast<int64_t>(block[d])) > device.max_work_group_size()) {
      RefuseLaunch("kernel ", launch.kernel, " has a work-group (block) of ",
                   absl::StrJoin(block, "x"), " but the device allows ",
                   device.max_work_group_size(), " threads, within ",
                   absl::StrJoin(kLargestBlock, "x"));
    }
    const size_t blocks = launch.global_size[d] / block[d];
    if (blocks > kLargestGrid[d]) {
      RefuseLaunch("kernel ", launch.kernel, " has ", blocks, " blocks along ",
                   std::string(1, "xyz"[d]), " but the device allows ", kLargestGrid[d]);
    }
    config.block[d] = static_cast<unsigned>(block[d]);
    config.grid[d] = static_cast<unsigned>(blocks);
  }
  for (const BoundArgument& argument : launch.arguments) {
    const auto* local = std::get_if<LocalArgument>(&argument);
    if (local == nullptr) continue;
    if (local->size_bytes > device.local_memory_bytes()) {
      RefuseLaunch("kernel ", launch.kernel, " needs ", local->size_bytes,
                   " bytes of local memory (shared memory) but the device has ",
                   device.local_memory_bytes());
    }
    config.shared_bytes = static_cast<unsigned>(local->size_bytes);
  }
  return config;
}

void CheckDeviceLimits(const v1::Device& device, const BoundPlan& plan) {
  if (std::ranges::any_of(plan.buffers, &v1::Buffer::has_image)) RefuseLaunch("CUDA has no images");
  ForEachLaunch(plan, [&](const BoundLaunch& launch) {
    ConfigOf(device, launch, kUsualBlockThreads);
    CheckCluster(device, launch);
    for (const BoundArgument& argument : launch.arguments) {
      if (const auto* map = std::get_if<TensorMapArgument>(&argument))
        CheckTensorMap(device, *map, plan.buffers[map->position]);
    }
  });
}

void CheckSignatures(const v1::Binary& binary, const BoundPlan& plan) {
  ForEachLaunch(plan, [&](const BoundLaunch& launch) { CheckSignature(binary, plan, launch); });
}

const v1::EntryPoint& FindEntryPoint(const v1::Binary& binary, const std::string& name) {
  const auto found = std::ranges::find(binary.entry_points(), name, &v1::EntryPoint::name);
  if (found != binary.entry_points().end()) return *found;
  throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                       "the binary has nothing named \"" + name + "\"");
}

}  // namespace hone::runtime::cuda
