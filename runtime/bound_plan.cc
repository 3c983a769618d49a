#include "runtime/bound_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "core/base/status.h"
#include "core/workload/data/element.h"
#include "core/workload/planning/banding.h"
#include "core/workload/planning/planner.h"

namespace hone::runtime {
namespace {

bool IsKnown(v1::ElementType type) {
  return type != v1::ELEMENT_TYPE_UNSPECIFIED && v1::ElementType_IsValid(type);
}

absl::Status TooNewError(const std::string& what) {
  return absl::FailedPreconditionError(
      absl::StrCat("the plan's ", what, " is of a kind that this version of Hone does not know; ",
                   "upgrade it to the daemon's version"));
}

absl::int128 ValueAt(const OffsetArgument& argument, const CallValues& values) {
  const int64_t offset = values.offsets.empty() ? 0 : values.offsets[argument.position];
  return absl::int128(offset) * argument.value.factor() + argument.value.base();
}

// Binds a symbol or a tensor map, which need the size of their buffer before the plan runs.
absl::StatusOr<BoundArgument> BindIndirect(const v1::Argument& argument, const BoundPlan& plan) {
  const std::string& name =
      argument.has_symbol() ? argument.symbol().buffer() : argument.tensor_map().buffer();
  const size_t position = plan.PositionOf(name);
  if (position == plan.buffers.size() || plan.buffers[position].has_first_extent()) {
    return absl::InternalError("the plan has no buffer " + name + " of a known size");
  }
  const v1::Buffer& buffer = plan.buffers[position];
  if (argument.has_symbol()) {
    return SymbolArgument{position, argument.symbol().name(),
                          static_cast<size_t>(buffer.size_bytes())};
  }
  TensorMapArgument map{position, buffer.type(), argument.tensor_map()};
  if (map.value.shape().empty()) *map.value.mutable_shape() = buffer.shape();
  return map;
}

absl::StatusOr<BoundArgument> BindArgument(const v1::Argument& argument, const BoundPlan& plan) {
  if (argument.has_symbol() || argument.has_tensor_map()) return BindIndirect(argument, plan);
  if (argument.has_buffer() || argument.has_offset()) {
    const std::string& name =
        argument.has_buffer() ? argument.buffer() : argument.offset().buffer();
    const size_t position = plan.PositionOf(name);
    if (position >= (argument.has_buffer() ? plan.buffers.size() : plan.first_scratch)) {
      return absl::InternalError("the plan has no buffer " + name);
    }
    if (argument.has_buffer()) return BufferArgument{position};
    if (IsKnown(argument.offset().type())) return OffsetArgument{position, argument.offset()};
  }
  if (argument.has_callers_scalar()) {
    CallersArgument bound{};
    for (const v1::Buffer& scalar : plan.scalars) {
      bound.size_bytes = scalar.size_bytes();
      if (scalar.name() == argument.callers_scalar()) return bound;
      bound = {bound.position + 1, bound.offset_bytes + bound.size_bytes};
    }
    return absl::InternalError("the plan has no scalar " + argument.callers_scalar());
  }
  if (argument.has_local_bytes()) return LocalArgument{argument.local_bytes()};
  if (argument.has_packed()) return argument.packed();
  if (argument.has_sampler()) return argument.sampler();
  if (argument.has_null_pointer()) return NullArgument();
  if (!IsKnown(argument.scalar().type())) return absl::UnimplementedError("");
  ScalarArgument scalar{argument.scalar()};
  scalar.bytes.resize(ElementOf(scalar.value.type()).size_bytes);
  EncodeScalar(scalar.value, scalar.bytes.data());
  return scalar;
}

absl::StatusOr<BoundLaunch> BindLaunch(const v1::Launch& launch, const BoundPlan& plan) {
  BoundLaunch bound{launch.kernel(),
                    {launch.global_size().begin(), launch.global_size().end()},
                    {launch.local_size().begin(), launch.local_size().end()}};
  bound.cluster_size.assign(launch.cluster_size().begin(), launch.cluster_size().end());
  const size_t dimensions = bound.global_size.size();
  if (dimensions < 1 || dimensions > 3 ||
      (!bound.local_size.empty() && bound.local_size.size() != dimensions) ||
      (!bound.cluster_size.empty() && bound.cluster_size.size() != dimensions)) {
    return absl::InternalError("the plan has no valid range for kernel " + launch.kernel());
  }
  for (const v1::Argument& argument : launch.arguments()) {
    absl::StatusOr<BoundArgument> known = BindArgument(argument, plan);
    if (absl::IsUnimplemented(known.status())) {
      return TooNewError(
          absl::StrCat("argument ", bound.arguments.size() + 1, " of kernel ", launch.kernel()));
    }
    HONE_ASSIGN_OR_RETURN(bound.arguments.emplace_back(), std::move(known));
  }
  return bound;
}

// `part` is the plan or one of its bands, and `buffers` are the workload's as that has them.
template <typename Part>
absl::StatusOr<BoundPlan> BindPart(const v1::Plan& plan, const Part& part,
                                   std::vector<v1::Buffer> buffers) {
  if (plan.version() > kPlanVersion) return TooNewError("version");
  BoundPlan bound{.buffers = std::move(buffers),
                  .scalars = {plan.scalars().begin(), plan.scalars().end()}};
  bound.first_scratch = bound.buffers.size();
  bound.buffers.insert(bound.buffers.end(), part.scratch().begin(), part.scratch().end());
  bound.first_prepared = bound.buffers.size();
  bound.buffers.insert(bound.buffers.end(), plan.prepared().begin(), plan.prepared().end());
  for (const auto* layouts : {&bound.buffers, &bound.scalars}) {
    for (const v1::Buffer& buffer : *layouts) {
      if (!IsKnown(buffer.type())) return TooNewError("buffer " + buffer.name());
    }
  }
  for (const v1::Launch& launch : plan.prepare()) {
    HONE_ASSIGN_OR_RETURN(bound.prepare.emplace_back(), BindLaunch(launch, bound));
  }
  for (const v1::Launch& launch : part.launches()) {
    HONE_ASSIGN_OR_RETURN(bound.launches.emplace_back(), BindLaunch(launch, bound));
  }
  return bound;
}

}  // namespace

std::span<const std::byte> BytesOf(const BoundArgument& argument, const CallValues& values,
                                   std::array<std::byte, sizeof(int64_t)>& room) {
  if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) return scalar->bytes;
  if (const auto* packed = std::get_if<v1::Packed>(&argument))
    return std::as_bytes(std::span(packed->data()));
  if (const auto* callers = std::get_if<CallersArgument>(&argument)) {
    return {values.scalars.data() + callers->offset_bytes, callers->size_bytes};
  }
  const auto* offset = std::get_if<OffsetArgument>(&argument);
  if (offset == nullptr) return {};
  const Element& element = ElementOf(offset->value.type());
  element.Encode(std::array{static_cast<int64_t>(ValueAt(*offset, values))}, room.data());
  return std::span(room).first(element.size_bytes);
}

bool BoundLaunch::Takes(size_t buffer) const {
  return std::ranges::any_of(arguments, [&](const BoundArgument& argument) {
    if (const auto* map = std::get_if<TensorMapArgument>(&argument)) return map->position == buffer;
    if (const auto* symbol = std::get_if<SymbolArgument>(&argument))
      return symbol->position == buffer;
    const auto* passed = std::get_if<BufferArgument>(&argument);
    return passed != nullptr && passed->position == buffer;
  });
}

size_t BoundPlan::PositionOf(const std::string& name) const {
  return std::ranges::find(buffers, name, &v1::Buffer::name) - buffers.begin();
}

absl::Status CheckOffsets(const BoundPlan& plan, const CallValues& values) {
  if (values.offsets.empty()) return absl::OkStatus();
  for (const auto* launches : {&plan.prepare, &plan.launches}) {
    for (const BoundLaunch& launch : *launches) {
      for (const BoundArgument& argument : launch.arguments) {
        const auto* offset = std::get_if<OffsetArgument>(&argument);
        if (offset == nullptr) continue;
        const absl::int128 value = ValueAt(*offset, values);
        const Element& element = ElementOf(offset->value.type());
        if (value == static_cast<int64_t>(value) && element.Holds(static_cast<int64_t>(value)))
          continue;
        return Invalid("buffer ", offset->value.buffer(), " starts at element ",
                       values.offsets[offset->position], ", which overflows the ", element.name,
                       " that kernel ", launch.kernel, " takes for that");
      }
    }
  }
  return absl::OkStatus();
}

void FitOffsets(const BoundPlan& plan, CallValues& values) {
  while (!CheckOffsets(plan, values).ok() && std::ranges::max(values.offsets) > 0) {
    for (int64_t& offset : values.offsets) offset /= 2;
  }
}

absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan) {
  return BindPart(plan, plan, {plan.buffers().begin(), plan.buffers().end()});
}

absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan, const v1::Band& band) {
  if (band.slices_size() != plan.buffers_size()) {
    return absl::InternalError("a band of the plan does not have a slice of each buffer");
  }
  std::vector<v1::Buffer> slices;
  for (int k = 0; k < plan.buffers_size(); ++k) {
    if (!IsKnown(plan.buffers(k).type())) return TooNewError("buffer " + plan.buffers(k).name());
    slices.push_back(SlicedBuffer(plan.buffers(k), band.slices(k)));
  }
  return BindPart(plan, band, std::move(slices));
}

}  // namespace hone::runtime
