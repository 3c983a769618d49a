#include "core/workload/planning/planner.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/expr/numbers.h"

namespace hone {
namespace {

// This is far more than any device holds, and small enough that sums of sizes cannot overflow.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 50;

absl::Status MatchShape(const BufferSpec& spec, const DataFile& data, std::vector<int64_t> shape) {
  const std::string wanted = absl::StrJoin(shape, ", ");
  std::vector<int64_t> found = data.array.shape;
  std::erase(found, 1);
  std::erase(shape, 1);
  if (found == shape) return absl::OkStatus();
  return Invalid(spec.where, ": ", data.path, " has the shape [",
                 absl::StrJoin(data.array.shape, ", "), "] but buffer ", spec.name, " has [",
                 wanted, "] at these sizes; data from a file is never resized");
}

absl::StatusOr<v1::Scalar> PlanScalar(const ArgumentSpec& spec, const expr::List& slots) {
  HONE_ASSIGN_OR_RETURN(const expr::Value value, spec.value.Evaluate(slots));
  if (!value.is_number()) {
    return spec.value.Error("is ", value.KindName(), ", not a number");
  }
  const Element& element = ElementOf(spec.type);
  v1::Scalar scalar;
  scalar.set_type(spec.type);
  if (element.is_float()) {
    scalar.set_real(value.as_double());
    return scalar;
  }
  int64_t integer = value.is_int() ? value.as_int() : 0;
  if ((value.is_float() && !expr::Truncate(value.as_double(), integer)) ||
      !element.Holds(integer)) {
    return spec.value.Error("is ", value.Text(), ", which overflows ", element.name);
  }
  scalar.set_integer(integer);
  return scalar;
}

absl::StatusOr<v1::Launch> PlanLaunch(const LaunchSpec& spec, const expr::List& slots) {
  v1::Launch launch;
  launch.set_kernel(spec.kernel);
  int64_t work_items = 1;
  for (size_t d = 0; d < spec.global.size(); ++d) {
    HONE_ASSIGN_OR_RETURN(int64_t global, spec.global[d].Count(slots, 0));
    int64_t local = 1;
    if (!spec.local.empty()) {
      HONE_ASSIGN_OR_RETURN(local, spec.local[d].Count(slots, 1));
      launch.add_local_size(local);
    }
    if (!expr::Apply(expr::Op::kRoundUp, global, local, global) ||
        __builtin_mul_overflow(work_items, global, &work_items)) {
      return spec.global[d].Error("makes the number of work-items overflow 64 bits");
    }
    launch.add_global_size(global);
  }
  for (const ArgumentSpec& argument : spec.arguments) {
    v1::Argument& planned = *launch.add_arguments();
    if (argument.kind == ArgumentSpec::Kind::kBuffer) {
      planned.set_buffer(argument.buffer);
    } else if (argument.kind == ArgumentSpec::Kind::kLocal) {
      HONE_ASSIGN_OR_RETURN(const int64_t bytes, argument.value.Count(slots, 1));
      planned.set_local_bytes(bytes);
    } else {
      HONE_ASSIGN_OR_RETURN(*planned.mutable_scalar(), PlanScalar(argument, slots));
    }
  }
  return launch;
}

}  // namespace

absl::StatusOr<v1::Buffer> PlanBuffer(const BufferSpec& spec, const expr::List& slots) {
  v1::Buffer buffer;
  buffer.set_name(spec.name);
  buffer.set_type(spec.type);
  buffer.set_role(spec.role);
  int64_t size_bytes = ElementOf(spec.type).size_bytes;
  for (const Formula& formula : spec.shape) {
    HONE_ASSIGN_OR_RETURN(const int64_t extent, formula.Count(slots, 1));
    if (__builtin_mul_overflow(size_bytes, extent, &size_bytes) || size_bytes > kMaxBufferBytes) {
      return Invalid(spec.where, ": at these sizes buffer ", spec.name,
                     " overflows: it is larger than any device's memory");
    }
    buffer.add_shape(extent);
  }
  buffer.set_size_bytes(size_bytes);
  const std::vector<int64_t> shape(buffer.shape().begin(), buffer.shape().end());
  if (spec.file) HONE_RETURN_IF_ERROR(MatchShape(spec, *spec.file, shape));
  if (spec.expected) HONE_RETURN_IF_ERROR(MatchShape(spec, *spec.expected, shape));
  return buffer;
}

std::vector<int64_t> BufferBytes(const Workload& workload, const expr::List& slots) {
  std::vector<int64_t> all;
  all.reserve(workload.buffers.size());
  for (const BufferSpec& spec : workload.buffers) {
    int64_t& bytes = all.emplace_back(ElementOf(spec.type).size_bytes);
    for (const Formula& formula : spec.shape) {
      const absl::StatusOr<int64_t> extent = formula.Count(slots, 1);
      if (!extent.ok() || __builtin_mul_overflow(bytes, *extent, &bytes)) return {};
    }
  }
  return all;
}

absl::StatusOr<v1::Plan> PlanStrategy(const Strategy& strategy, const expr::List& slots) {
  v1::Plan plan;
  // Macros go in the source, not in the options, where drivers differ over spaces and quotes.
  size_t slot = slots.size() - strategy.parameters.size();
  for (const ParameterSpec& parameter : strategy.parameters) {
    absl::StrAppend(plan.mutable_source(), "#define ", parameter.name, " ", slots[slot++].Text(),
                    "\n");
  }
  plan.mutable_source()->append(strategy.source);
  plan.set_build_options(strategy.options);
  for (const BufferSpec& spec : strategy.scratch) {
    HONE_ASSIGN_OR_RETURN(*plan.add_scratch(), PlanBuffer(spec, slots));
  }
  for (const LaunchSpec& spec : strategy.launches) {
    HONE_ASSIGN_OR_RETURN(v1::Launch launch, PlanLaunch(spec, slots));
    if (std::ranges::count(launch.global_size(), 0) == 0) *plan.add_launches() = std::move(launch);
  }
  if (plan.launches().empty()) {
    return strategy.launches[0].global[0].Error("leaves no launch with any work-items");
  }
  return plan;
}

}  // namespace hone
